/** Fission's objects as the router reads them: defaults filled in, deprecated fields merged into their successors. */
import type { Cidr } from '../lib/cidr.js';
import type { Webhook } from './webhook-schemes.js';
import type { HostPort } from '../lib/host-port.js';

export const METHODS = [
  'GET',
  'HEAD',
  'POST',
  'PUT',
  'PATCH',
  'DELETE',
  'CONNECT',
  'OPTIONS',
  'TRACE',
] as const;
export type Method = (typeof METHODS)[number];

/** `namespace/name`. */
export type Key = string;

export function keyOf(namespace: string, name: string): Key {
  return `${namespace}/${name}`;
}

/** Where in a spec file something was written. */
export interface Origin {
  file: string;
  line: number;
}

export interface Identity {
  key: Key;
  namespace: string;
  name: string;
  uid: string;
  /** Differs whenever the spec does. From spec files it is a hash, so never compare it for order. */
  generation: number;
  origin?: Origin;
}

export interface CorsConfig {
  allowOrigins: string[];
  allowMethods: string[];
  allowHeaders: string[];
  exposeHeaders: string[];
  allowCredentials: boolean;
  /** A Go duration, not yet checked, or empty. */
  maxAge: string;
}

/** A function in the namespace of whatever refers to it. At most one of `alias` and `version` is set. */
export interface FunctionReference {
  name: string;
  alias?: string;
  version?: string;
}

export interface RateLimit {
  count: number;
  seconds: number;
  /** What has a bucket of its own. Absent when all callers share one. */
  by?: { source: 'client-ip' | 'api-key' } | { source: 'header' | 'claim'; name: string };
}

/** What a trigger's annotations ask of its requests. */
export interface Policies {
  /** As they were written, by the annotation's name within our domain. */
  written: Record<string, string>;
  /** Set if any cannot be read. The trigger then refuses every request. */
  fault?: { message: string; remedy: string };
  auth?: string;
  /** Without a value, a claim has only to be there. */
  claims?: { name: string; value?: string }[];
  allowFrom?: Cidr[];
  /** The name of a key set. */
  apiKeys?: string;
  webhook?: Webhook;
  rateLimit?: RateLimit;
  maxBodyBytes?: number;
  requiresTls?: boolean;
  compress?: boolean;
  /** Whether a caller may name a version or an alias in a header. */
  preview?: boolean;
  /** How long the status and the result of an async call are kept after its end. */
  keepResultMs?: number;
}

export interface Trigger extends Identity {
  /** RFC 3339 in UTC, or empty when a spec file gives none. */
  createdAt: string;
  /** Lower case, or empty for any host. */
  host: string;
  /** `prefix` if that is set, else `relativeurl`. */
  path: string;
  isPrefix: boolean;
  keepPrefix: boolean;
  methods: Method[];
  /** Functions in the trigger's namespace, sorted by name. A plain reference has the weight 1. */
  functions: (FunctionReference & { weight: number })[];
  cors?: CorsConfig;
  /** Set if every call is async. */
  isAsync?: true;
  /** Set if the trigger asks for an Ingress or an HTTPRoute. */
  hasIngress?: true;
  policies?: Policies;
}

export type ExecutorType = 'poolmgr' | 'newdeploy' | 'container';

export interface Streaming {
  /** 0 stands for the router's default. */
  idleSeconds: number;
  /** 0 stands for no limit. */
  maxSeconds: number;
}

/** Where a request has the key that picks its version and its pod. */
export interface StickyKey {
  source: 'header' | 'queryparam';
  name: string;
}

/** Where the result of an async call goes: a function of the same namespace, or a topic. */
export type Destination = FunctionReference | { topic: string; mqType: string };

/** What becomes of a function's async calls. What is absent has Fission's default. */
export interface Invocation {
  maxAttempts?: number;
  backoffBaseMs?: number;
  backoffCapMs?: number;
  jitter: boolean;
  maxAgeMs?: number;
  onSuccess?: Destination;
  onFailure?: Destination;
}

export interface FissionFunction extends Identity {
  /** The FunctionVersion whose spec this has. Absent for the live function. */
  version?: string;
  /** What its pods speak, if not HTTP/1.1. */
  protocol?: 'h2c';
  invocation?: Invocation;
  sticky?: StickyKey;
  /** For a version: the live function's `sticky`, which holds for calls through an alias. */
  aliasSticky?: StickyKey;
  resourceVersion: string;
  executorType: ExecutorType;
  requestsPerPod: number;
  /** The most pods that the executor will start. */
  concurrency: number;
  onceOnly: boolean;
  strict: boolean;
  /** `functionTimeout`. */
  timeoutSeconds: number;
  /** How long a caller may wait for the executor to supply a first pod. */
  coldStartSeconds: number;
  /** How long the executor may work on one pod. */
  specializationSeconds: number;
  /** How long the executor leaves an untapped pod alive. At 0, no tap can keep one. */
  idleSeconds: number;
  streaming?: Streaming;
  /**
   * The whole Function as JSON, since the executor acts on the copy that it is sent.
   * The source renews it in place when only the status or labels change, so read it at each use.
   */
  manifest: string;
}

export interface Recorder extends Identity {
  /** `spec.name`: the Redis list that gets the ids of its records. */
  list: string;
  enabled: boolean;
  /** Names in the Recorder's namespace. `function` is set only if there are no `triggers`. */
  triggers: string[];
  function?: string;
  /** Absent for the router's default. */
  retentionMs?: number;
}

/** The ready pods that a function's EndpointSlices list. Slices do not tell the generation. */
export interface FunctionEndpoints {
  functionUid: string;
  ready: HostPort[];
  /** The pods' names, by `HOST:PORT`. */
  names?: Map<string, string>;
}

/** Something wrong with what a user wrote. */
export interface Problem {
  severity: 'error' | 'warning';
  /** Such as `HTTPTrigger default/hello`. Absent when a whole file is at fault. */
  subject?: string;
  message: string;
  remedy: string;
  origin?: Origin;
}
