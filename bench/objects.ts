/** Fission's objects, about as large as its CLI makes them. */
import { functionObject, triggerObject } from '../test/support/kube-objects.js';

/** A path to request, and the function that should answer. */
export interface Route {
  path: string;
  fn?: string;
}

export type Manifest = ReturnType<typeof functionObject>;

/** No load here fills such a pod. */
export const ROOMY = { requestsPerPod: 1000 };

export function fn(name: string, spec = {}, annotations?: Record<string, string>): Manifest {
  // The executor would fill in missing zero values, and so start a new generation.
  const zeros = { MinScale: 0, MaxScale: 0, SpecializationTimeout: 0, TargetCPUPercent: 0 };
  const object = functionObject(undefined, name, {
    environment: { name: 'echo', namespace: 'default' },
    package: { packageref: { name: 'echo', namespace: 'default' } },
    resources: {},
    InvokeStrategy: { StrategyType: 'execution', ExecutionStrategy: { ExecutorType: 'poolmgr', ...zeros } },
    ...spec,
  });
  return { ...object, metadata: { name, ...(annotations && { annotations }) } };
}

export function trigger(name: string, target: string, match: { relativeurl: string } | { prefix: string }) {
  const functionref = { type: 'name', name: target };
  return triggerObject(undefined, name, { relativeurl: '', functionref, ...match });
}

/** A function with a trigger at `/NAME`. */
export const served = (name: string, spec = {}, annotations?: Record<string, string>) => [
  fn(name, spec, annotations),
  trigger(name, name, { relativeurl: `/${name}` }),
];

export const routeOf = (name: string): Route => ({ path: `/${name}`, fn: name });
