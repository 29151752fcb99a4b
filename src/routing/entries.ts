/** The entries for triggers, for functions and for the router's own routes. */
import { keySetFault, type KeySets } from '../fission/key-sets.js';
import {
  keyOf,
  type FissionFunction,
  type FunctionReference,
  type Key,
  type Method,
  type Trigger,
} from '../fission/objects.js';
import { guardsOf } from '../fission/parse-policies.js';
import { corsOf } from './cors.js';
import { callersOf, roomFor } from './limit-shares.js';
import { withLookalikes } from './lookalikes.js';
import type { WeightedFunction, Cors, Entry, Pattern, RouterRoute, Target } from './model.js';
import { Rejection } from './rejection.js';
import { literalPattern, patternsOf } from './template.js';
import type { Versions } from './versions.js';

/** What each of the router's routes answers. All but `home` match any method, and refuse the others with 405. */
export const ROUTER_METHODS: Readonly<Record<RouterRoute, readonly Method[]>> = {
  home: ['GET', 'OPTIONS'],
  healthz: ['GET', 'OPTIONS'],
  readyz: ['GET', 'OPTIONS'],
  version: ['GET', 'OPTIONS'],
  login: ['POST', 'OPTIONS'],
};

export function routerEntries(loginPath: string | undefined): Entry[] {
  const entry = (route: RouterRoute, path: string): Entry => ({
    host: '',
    pattern: literalPattern('exact', path),
    methods: route === 'home' ? ROUTER_METHODS.home : 'any',
    target: { kind: 'router', route },
  });
  return [
    entry('healthz', '/router-healthz'),
    entry('readyz', '/readyz'),
    entry('version', '/_version'),
    ...(loginPath ? [entry('login', loginPath)] : []),
    entry('home', '/'),
  ];
}

/** `name`, `name:alias` or `name:version`. */
export function referenceText({ name, alias, version }: FunctionReference): string {
  const tag = alias ?? version;
  return tag === undefined ? name : `${name}:${tag}`;
}

/**
 * The internal paths of a function, and of its versions and aliases. Only these last are served under `default/` too.
 * An entry also serves the bare path, since a `/` is appended to a path before it is matched.
 */
export function functionEntries(fn: FissionFunction, versions: Versions, recorded: boolean): Entry[] {
  return [{ name: fn.name }, ...versions.referencesTo(fn)].flatMap((reference) => {
    const backends = versions.resolve(fn.namespace, reference);
    if (backends instanceof Rejection) return [];
    const target: Target = { kind: 'function', fn, reference, backends, ...(recorded && { recorded }) };
    const name = referenceText(reference);
    const full = keyOf(fn.namespace, name);
    const names = fn.namespace !== 'default' ? [full] : name === fn.name ? [name] : [name, full];
    return names.map((one): Entry => {
      return {
        host: '',
        pattern: literalPattern('subtree', `/fission-function/${one}/`),
        methods: 'any',
        target,
      };
    });
  });
}

/** The part of a trigger's entries that does not depend on its functions. */
export interface Rules {
  patterns: Pattern[];
  cors: Cors | Rejection | undefined;
}

export function rulesOf(trigger: Trigger): Rules | Rejection {
  // A page can follow an async call only if it may read the Location of the 202.
  const exposeHeaders = [
    ...(trigger.cors?.exposeHeaders ?? []),
    ...(trigger.policies?.keepResultMs ? ['Location'] : []),
  ];
  const cors = trigger.cors && corsOf({ ...trigger.cors, exposeHeaders }, trigger.methods);
  const patterns = patternsOf(trigger.path, trigger.isPrefix);
  if (patterns instanceof Rejection) return cors instanceof Rejection ? cors : patterns;
  return { patterns, cors };
}

/** Why a trigger's policies cannot be kept, if they cannot. `providers` are those that the operator has named. */
function policyFault(
  { policies, hasIngress }: Trigger,
  { providers = [], keySets, isAddressHidden, trustsProxies }: Surroundings,
): Rejection | undefined {
  const { auth, allowFrom, requiresTls } = policies ?? {};
  const fault = policies && (policies.fault ?? keySetFault(policies, keySets));
  if (fault) return new Rejection('InvalidPolicy', fault.message, fault.remedy);
  if (allowFrom && isAddressHidden) {
    return new Rejection(
      'InvalidPolicy',
      "allow-from needs the client's address, but FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN is set",
      "Have that setting taken back, so that the router's Services get externalTrafficPolicy: Local.",
    );
  }
  if (allowFrom && hasIngress && !trustsProxies) {
    return new Rejection(
      'InvalidPolicy',
      "allow-from needs the client's address, but the trigger's Ingress or HTTPRoute hides it behind a proxy's",
      "Have that proxy listed in the router's FISSION_ENVOY_TRUSTED_PROXIES.",
    );
  }
  if (requiresTls && hasIngress && (!trustsProxies || isAddressHidden)) {
    return new Rejection(
      'InvalidPolicy',
      "require-tls would redirect without end, since the router cannot believe the proxy behind the trigger's Ingress or HTTPRoute",
      "Have that proxy listed in the router's FISSION_ENVOY_TRUSTED_PROXIES, without FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN.",
    );
  }
  if (auth === undefined || providers.includes(auth)) return undefined;
  return new Rejection(
    'InvalidPolicy',
    `there is no provider named ${JSON.stringify(auth)}`,
    "Name one from the router's FISSION_ENVOY_OIDC_FILE, or have it added there.",
  );
}

export function functionKeysOf(trigger: Trigger): Key[] {
  return trigger.functions.map(({ name }) => keyOf(trigger.namespace, name));
}

function backendsOf(trigger: Trigger, versions: Versions): WeightedFunction[] | Rejection {
  const backends: WeightedFunction[] = [];
  for (const reference of trigger.functions) {
    const resolved = versions.resolve(trigger.namespace, reference);
    if (resolved instanceof Rejection) return resolved;
    if (reference.weight > 0)
      backends.push(...resolved.map((one) => ({ ...one, weight: one.weight * reference.weight })));
  }
  // The copy drops the spare capacity that `push` reserves.
  if (backends.length > 0) return backends.slice();
  return new Rejection(
    'MuxBuildFailed',
    'no function has a weight above 0',
    'Give at least one function a weight in spec.functionref.functionweights.',
  );
}

/** The versions and aliases of all a trigger's functions, whatever their weights. A version hides an alias of the same name. */
function previewsOf({ namespace, functions }: Trigger, versions: Versions): Map<string, WeightedFunction[]> {
  const previews = new Map<string, WeightedFunction[]>();
  for (const { name } of functions) {
    const fn = versions.find(namespace, name);
    for (const reference of fn ? versions.referencesTo(fn) : []) {
      const [tag = '', backends] = [
        reference.version ?? reference.alias,
        versions.resolve(namespace, reference),
      ];
      if (!(backends instanceof Rejection) && (reference.version || !previews.has(tag)))
        previews.set(tag, backends);
    }
  }
  return previews;
}

export interface TriggerEntries {
  entries: Entry[];
  rejection?: Rejection;
}

function entriesOf(patterns: Pattern[], target: Target & { kind: 'trigger' }): Entry[] {
  const { trigger, cors } = target;
  const methods: Method[] =
    cors && !trigger.methods.includes('OPTIONS') ? [...trigger.methods, 'OPTIONS'] : trigger.methods;
  return patterns.map((pattern) => ({ host: trigger.host, pattern, methods, target }));
}

/** A guarded trigger that cannot be served keeps its path, or a wider trigger would take its requests unguarded. */
function rejected(trigger: Trigger, { patterns, cors }: Rules, cause: Rejection): TriggerEntries {
  if (guardsOf(trigger.policies).length === 0) return { entries: [], rejection: cause };
  const usable = cors instanceof Rejection ? undefined : cors;
  return {
    entries: entriesOf(patterns, { kind: 'trigger', trigger, backends: [], cors: usable, closedBy: cause }),
    rejection: new Rejection(cause.reason, `${cause.message}, so every request gets 503`, cause.remedy),
  };
}

export interface Surroundings {
  recorded: boolean;
  /** The names of the OpenID providers. */
  providers?: readonly string[];
  keySets: KeySets;
  isAddressHidden?: boolean;
  trustsProxies?: boolean;
  /** The entries of the guarded triggers that share a function with this one. */
  guarded: Entry[];
}

export function triggerEntries(
  trigger: Trigger,
  rules: Rules,
  versions: Versions,
  surroundings: Surroundings,
): TriggerEntries {
  const { recorded, guarded } = surroundings;
  const { patterns, cors } = rules;
  if (cors instanceof Rejection) return rejected(trigger, rules, cors);
  const backends = policyFault(trigger, surroundings) ?? backendsOf(trigger, versions);
  if (backends instanceof Rejection) return rejected(trigger, rules, backends);
  const limitRoom = roomFor(callersOf(trigger.policies, surroundings.keySets));
  const target = {
    kind: 'trigger' as const,
    trigger,
    backends,
    ...(trigger.policies?.preview && { previews: previewsOf(trigger, versions) }),
    ...(limitRoom > 0 && { limitRoom }),
    ...(cors && { cors }),
    ...(recorded && { recorded }),
  };
  const entries = withLookalikes(entriesOf(patterns, target), guarded);
  return entries instanceof Rejection ? rejected(trigger, rules, entries) : { entries };
}

/** Equal for entries that match the same hosts and paths because they are written alike. */
export function shapeOf({ host, pattern }: Entry): string {
  return [pattern.kind, host, pattern.text].join(' ');
}

/** Names where an entry leads, for a message. */
export function describeTarget(target: Target): string {
  if (target.kind === 'router') return `the router's ${target.route} route`;
  if (target.kind === 'trigger') return `trigger ${target.trigger.key}`;
  return `function ${keyOf(target.fn.namespace, referenceText(target.reference))}`;
}
