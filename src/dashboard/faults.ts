/** All that is wrong with a running router, each in a sentence. The page's badge and `status` both go by this list. */
import type { QueueStats } from '../async/store/store.js';
import type { Certificate } from '../envoy/certificate-choice.js';
import { closedTriggers } from '../inspection/closed.js';
import type { Inputs } from './inputs.js';
import type { Probe } from './probe.js';
import type { Traffic } from './traffic.js';

export interface Fault {
  kind: 'envoy' | 'kubernetes' | 'executor' | 'store' | 'provider' | 'certificate' | 'trigger' | 'function';
  message: string;
  /** When it began, if that is known. */
  since?: Date;
  /** Set if it stands for this many more of its kind. */
  count?: number;
}

export interface Probes {
  executor: Probe<unknown>;
  /** Absent when async calls are off. */
  statestore?: Probe<QueueStats>;
}

/** Of closed triggers and failing functions there may be thousands. */
const MOST_OF_A_KIND = 5;
const LONGEST_NOTICE_MS = 14 * 86_400_000;

function someOf<Item>(
  items: Item[],
  kind: Fault['kind'],
  rest: string,
  say: (item: Item) => Omit<Fault, 'kind'>,
): Fault[] {
  const more = items.length - MOST_OF_A_KIND;
  return [
    ...items.slice(0, MOST_OF_A_KIND).map((item) => ({ kind, ...say(item) })),
    ...(more > 0 ? [{ kind, message: `${rest}: ${more.toLocaleString('en')} more.`, count: more }] : []),
  ];
}

const ofKind = (kind: Fault['kind'], ...messages: (string | false | undefined)[]): Fault[] =>
  messages.flatMap((message) => (message ? { kind, message } : []));

/** A sentence if the API server cannot be read, and else nothing. */
export function unwatched({ watches }: Inputs): string {
  const failing = watches().filter(({ healthy, restarts }) => !healthy && restarts > 0);
  const kinds = [...new Set(failing.map(({ resource }) => resource))].sort().join(', ');
  return kinds && `The router cannot read ${kinds} from the Kubernetes API server; its log says why.`;
}

/** Renewals usually come with a third of the lifetime left, so a tenth means that one is overdue. */
function certificateFault({ name, startsAtMs, expiresAtMs }: Certificate): string | undefined {
  const [now, which] = [Date.now(), name === '.' ? 'The TLS certificate' : `The TLS certificate ${name}`];
  const [start, end] = [startsAtMs, expiresAtMs].map((time) => new Date(time).toISOString());
  if (now > expiresAtMs) return `${which} expired at ${end}.`;
  if (now < startsAtMs) return `${which} is not valid until ${start}.`;
  const noticeMs = Math.min((expiresAtMs - startsAtMs) / 10, LONGEST_NOTICE_MS);
  return expiresAtMs - now < noticeMs ? `${which} expires at ${end}.` : undefined;
}

/** A trigger is named only if it fails for a reason of its own, which no other fault explains. */
function trafficFaults(traffic: Traffic, { plane }: Inputs): Fault[] {
  const functions = traffic.failing('function');
  const names = new Set(functions.map(({ name }) => name));
  const triggers = traffic.failing('trigger').filter(({ name }) => {
    const verdict = plane.table.verdictOf(name);
    const { namespace = '', functions: targets = [] } = verdict?.trigger ?? {};
    return verdict?.served && !targets.some((target) => names.has(`${namespace}/${target.name}`));
  });
  const failing = (kind: 'function' | 'trigger', items: typeof functions): Fault[] =>
    someOf(items, kind, `Failing ${kind}s`, ({ name, since, isUnanswered }) => ({
      message: isUnanswered
        ? `Most callers of the ${kind} ${name} leave before it answers.`
        : `Calls of the ${kind} ${name} are failing.`,
      since: new Date(since),
    }));
  return [...failing('function', functions), ...failing('trigger', triggers)];
}

export function faultsOf(inputs: Inputs, probes: Probes, traffic: Traffic): Fault[] {
  const { state, plane, records } = inputs;
  const [kubernetes, executor, statestore] = [
    unwatched(inputs),
    probes.executor.failure,
    probes.statestore?.failure,
  ];
  return [
    ...ofKind(
      'envoy',
      state.envoy?.isSilent
        ? 'Envoy does not answer.'
        : plane.ads.envoys().length === 0 &&
            'No Envoy is connected, so nothing shown here is being sent to one.',
    ),
    ...ofKind('kubernetes', kubernetes && `${kubernetes} It serves what it last read.`),
    ...ofKind('executor', executor && `The executor is not working, so no function can start: ${executor}`),
    ...ofKind(
      'store',
      statestore && `The statestore does not answer: ${statestore}`,
      records.store?.outage?.(),
    ),
    ...ofKind(
      'provider',
      ...plane.keys.providers.map(
        ({ provider, trouble, keyCount }) =>
          trouble &&
          `The keys of the provider ${provider.name} cannot be fetched, so ${keyCount > 0 ? 'the last ones hold' : 'its triggers answer 503'}: ${trouble}`,
      ),
    ),
    ...ofKind(
      'certificate',
      ...plane.certificates.faults.map((fault) => `A TLS certificate cannot be used: ${fault}.`),
      ...plane.certificates.served.map(certificateFault),
    ),
    ...someOf(closedTriggers(plane.table), 'trigger', 'Closed triggers', ({ trigger, message, remedy }) => ({
      message: `The trigger ${trigger.key} is closed: ${message}. ${remedy}`,
    })),
    ...trafficFaults(traffic, inputs),
  ];
}
