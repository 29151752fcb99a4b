/** The parts of a Deployment or DaemonSet that the swap reads. Whatever else it has is carried along. */
import type { Resource } from '../kubernetes/resources.js';
import { UserError } from '../lib/errors.js';
import type { FieldOwner } from './field-owners.js';

/** Fission's chart gives this name to the workload and to its container. */
export const ROUTER = 'router';
export const WORKLOAD_KINDS = ['Deployment', 'DaemonSet'];

export const workloadResource = (kind: string): Resource => ({
  apiVersion: 'apps/v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
});

export interface Resources {
  requests?: Record<string, unknown> | null;
  limits?: Record<string, unknown> | null;
}

export interface KeyReference {
  name: string;
  key: string;
  optional?: boolean;
}

export interface Variable {
  name: string;
  value?: string;
  valueFrom?: { secretKeyRef?: KeyReference; configMapKeyRef?: KeyReference };
}

export interface Probe {
  httpGet?: { port?: number | string };
  timeoutSeconds?: number;
  [field: string]: unknown;
}

export interface Container {
  [field: string]: unknown;
  name: string;
  command?: string[];
  args?: string[];
  env?: Variable[];
  envFrom?: ({ prefix?: string } & Partial<
    Record<'secretRef' | 'configMapRef', Omit<KeyReference, 'key'>>
  >)[];
  volumeMounts?: { name: string; mountPath: string; subPath?: string; readOnly?: boolean }[];
  ports?: { containerPort: number }[];
  readinessProbe?: Probe;
  resources?: Resources;
  securityContext?: { runAsUser?: number };
  lifecycle?: { preStop?: { sleep?: { seconds?: number } } };
}

export interface PodSpec {
  [field: string]: unknown;
  containers: Container[];
  initContainers?: Container[];
  volumes?: { [field: string]: unknown; name: string }[];
  securityContext?: { runAsUser?: number };
  terminationGracePeriodSeconds?: number;
}

export interface PodTemplate {
  metadata: { labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: PodSpec;
}

export interface Workload {
  kind: string;
  metadata: { namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: { selector?: { matchLabels?: Record<string, string> }; template: PodTemplate };
}

/** A workload as the API server has stored it. */
export interface LiveWorkload extends Workload {
  metadata: Workload['metadata'] & {
    namespace: string;
    uid: string;
    resourceVersion: string;
    generation: number;
    managedFields?: FieldOwner[];
  };
}

export function routerContainer(pod: PodSpec): Container {
  const container = pod.containers.find(({ name }) => name === ROUTER);
  if (!container) throw new UserError(`The workload ${ROUTER} has no container named ${ROUTER}.`);
  return container;
}
