/** An HTTPTrigger's status conditions, as Fission defines them. */
import type { Reason } from '../../routing/model.js';
import type { KubeObject } from '../resources.js';

const OUR_TYPES = ['RouteAdmitted', 'Ready'];
/** Kubernetes allows a condition's message 32,768 bytes, and a character can take four. */
const LONGEST_MESSAGE = 32_768 / 4;

export interface Condition {
  type: string;
  status: string;
  reason: string;
  observedGeneration?: number;
  lastTransitionTime: string;
  message?: string;
}

/** What the conditions are to say about one generation of a trigger. */
export interface TriggerStatus {
  uid: string;
  generation: number;
  reason: Reason;
  message: string;
}

const statusOf = ({ reason }: TriggerStatus): string => (reason === 'RouteAdmitted' ? 'True' : 'False');

/** Editing an annotation raises no generation, but can change this reason's message. So the message is compared too. */
const COMPARED_BY_MESSAGE: Reason = 'InvalidPolicy';

/** Returns the object's conditions. To save memory, the router's own are kept without messages that are never compared. */
export function conditionsOf(object: KubeObject): Condition[] {
  const conditions = (object.status as { conditions?: Condition[] } | undefined)?.conditions ?? [];
  return conditions.map((condition) => {
    const { type, status, reason, observedGeneration, lastTransitionTime } = condition;
    return OUR_TYPES.includes(type) && reason !== COMPARED_BY_MESSAGE
      ? { type, status, reason, observedGeneration, lastTransitionTime }
      : condition;
  });
}

export const lastTransitionOf = (conditions: Condition[]): string =>
  conditions.find(({ type }) => OUR_TYPES.includes(type))?.lastTransitionTime ?? '';

export function shows(conditions: Condition[], wanted: TriggerStatus): boolean {
  return OUR_TYPES.every((type) => {
    const condition = conditions.find((candidate) => candidate.type === type);
    return (
      condition?.status === statusOf(wanted) &&
      condition.reason === wanted.reason &&
      condition.observedGeneration === wanted.generation &&
      (wanted.reason !== COMPARED_BY_MESSAGE ||
        condition.message === wanted.message.slice(0, LONGEST_MESSAGE))
    );
  });
}

/** Keeps other controllers' conditions, and the transition time of any condition whose status is unchanged. */
export function withStatus(conditions: Condition[], wanted: TriggerStatus, now: Date): Condition[] {
  const status = statusOf(wanted);
  const ours = OUR_TYPES.map((type) => ({
    type,
    status,
    reason: wanted.reason,
    observedGeneration: wanted.generation,
    lastTransitionTime:
      conditions.find((old) => old.type === type && old.status === status)?.lastTransitionTime ??
      now.toISOString().replace(/\.\d+/, ''),
    message: wanted.message.slice(0, LONGEST_MESSAGE),
  }));
  return [...ours, ...conditions.filter(({ type }) => !OUR_TYPES.includes(type))];
}
