/** Triggers, functions and route tables for tests of routing. */
import type { FissionFunction, Trigger } from '../../src/fission/objects.js';
import type { Entry, Target } from '../../src/routing/model.js';
import { RouteTable } from '../../src/routing/route-table.js';

function identity(name: string, namespace: string) {
  return { key: `${namespace}/${name}`, namespace, name, uid: `uid-${name}`, generation: 1 };
}

export function fn(name: string, fields: Partial<FissionFunction> = {}): FissionFunction {
  return {
    ...identity(name, fields.namespace ?? 'default'),
    resourceVersion: '1',
    executorType: 'poolmgr',
    requestsPerPod: 1,
    concurrency: 500,
    onceOnly: false,
    strict: false,
    timeoutSeconds: 60,
    coldStartSeconds: 60,
    specializationSeconds: 120,
    idleSeconds: 120,
    manifest: '{}',
    ...fields,
  };
}

/** Allows GET and leads to the function `f`. Triggers rank by name unless given a `createdAt`. */
export function trigger(name: string, path: string, fields: Partial<Trigger> = {}): Trigger {
  return {
    ...identity(name, fields.namespace ?? 'default'),
    createdAt: '',
    host: '',
    path,
    isPrefix: false,
    keepPrefix: false,
    methods: ['GET'],
    functions: [{ name: 'f', weight: 1 }],
    ...fields,
  };
}

export function prefix(name: string, path: string, fields: Partial<Trigger> = {}): Trigger {
  return trigger(name, path, { isPrefix: true, ...fields });
}

export function cors(fields: Partial<Trigger['cors']> = {}) {
  return {
    allowOrigins: ['https://a.test'],
    allowMethods: [],
    allowHeaders: [],
    exposeHeaders: [],
    allowCredentials: false,
    maxAge: '',
    ...fields,
  };
}

/** A string stands for the deletion of that key. */
export function changes(triggers: (Trigger | string)[], functions: (FissionFunction | string)[] = []) {
  const byKey = <T extends { key: string }>(objects: (T | string)[]) =>
    new Map(
      objects.map((object) => (typeof object === 'string' ? [object, undefined] : [object.key, object])),
    );
  return { triggers: byKey(triggers), functions: byKey(functions) };
}

export function tableOf(triggers: Trigger[], functions = [fn('f')]): RouteTable {
  const table = new RouteTable({ loginPath: '/auth/login' });
  table.apply(changes(triggers, functions));
  return table;
}

export function nameOf(target: Target): string {
  if (target.kind === 'router') return target.route;
  return target.kind === 'trigger' ? target.trigger.name : target.fn.key;
}

export function triggerEntries(table: RouteTable): Entry[] {
  return table.entries('public').filter((entry) => entry.target.kind === 'trigger');
}
