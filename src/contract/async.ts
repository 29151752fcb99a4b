/** What Envoy's configuration and the control plane agree on about async calls. */
import { HEADERS } from './headers.js';

export const ASYNC_HEADERS = {
  /** From the caller. */
  mode: 'x-fission-invoke-mode',
  dedupKey: 'x-fission-dedup-key',
  /** On a delivery. The id is also on the 202. */
  id: 'x-fission-invocation-id',
  attempt: 'x-fission-invocation-attempt',
  depth: 'x-fission-invocation-depth',
  /** On a delivery, for envoy/delivery.lua: the original call's path and its `RESTORED_HEADERS`. */
  request: 'x-fission-invocation-request',
  /** On the reply to a delivery: Envoy's response code details, and then the reason if it is the router's error. */
  source: 'x-fission-invocation-source',
  /** On the replies at a status address. */
  state: 'x-fission-invocation-state',
} as const;

export const DELIVERY_HEADER_PREFIX = 'x-fission-invocation-';

/** The headers of a call that the internal listener would remove, replace, or refuse as a preflight. */
export const RESTORED_HEADERS = {
  names: [
    HEADERS.claims,
    HEADERS.caller,
    HEADERS.fullUrl,
    'access-control-request-method',
  ] as readonly string[],
  prefix: 'x-fission-params-',
};

/** The `kind` in an `async` record. */
export type AsyncRequestKind = 'call' | 'status' | 'admin';

/** A status address is the prefix, the trigger's namespace and name, and random bytes in hex. */
export const STATUS_ADDRESS = { prefix: '/_async/', tokenBytes: 24 } as const;

/** The response code details of the control plane's replies to those requests. */
export const ASYNC_REPLY = 'async_reply';

/** Fission's admin API, on the internal listener. */
export const ADMIN_PATHS = {
  list: '/v1/async/dlq/list',
  show: '/v1/async/dlq/show',
  redrive: '/v1/async/dlq/redrive',
  purge: '/v1/async/dlq/purge',
  publish: '/v1/eventing/topic/publish',
  peek: '/v1/eventing/topic/peek',
} as const;
