/** The headers by which the steps of a request tell each other things. */

/** No such header is taken from a client, and none but `claims` and `caller` reaches a function. */
export const PRIVATE_PREFIX = 'x-fission-envoy-';

export const HEADERS = {
  functionName: 'x-fission-function-name',
  functionNamespace: 'x-fission-function-namespace',
  functionUid: 'x-fission-function-uid',
  functionResourceVersion: 'x-fission-function-resourceversion',
  /** The FunctionVersion, on a request for one. The hook reads it too. */
  functionVersion: 'x-fission-function-version',
  /** On the internal listener's own 404 for a function. */
  routeMiss: 'x-fission-route-miss',
  fullUrl: 'x-fission-full-url',
  /** On a trigger with `preview`: the version or alias that the caller wants. */
  preview: 'x-fission-preview',
  recordId: 'x-fission-requid',
  timestamp: 'x-fission-auth-timestamp',
  signature: 'x-fission-auth-signature',
  /** On the response of each JSON error. */
  component: 'x-fission-component',
  requestId: 'x-fission-request-id',
  /** The claims of a token that an OpenID provider has signed, as JSON in Base64url. */
  claims: `${PRIVATE_PREFIX}claims`,
  /** A client's key, and the name of its holder, which the function gets in its place. */
  apiKey: 'x-api-key',
  caller: `${PRIVATE_PREFIX}caller`,
  /** While a rate limit is checked: whose bucket the request draws on, and the scope to go back to. */
  limitKey: `${PRIVATE_PREFIX}limit-key`,
  earlierScope: `${PRIVATE_PREFIX}earlier-scope`,
  /** From the hook, for the hook in the holding listener: why a WebSocket's handshake is refused. */
  hookRefusal: `${PRIVATE_PREFIX}hook-refusal`,
  /** Names a request that comes back to the hook. */
  retryId: `${PRIVATE_PREFIX}retry-id`,
  /** After a failed attempt: an `AttemptFailure`, the pod's cluster, and unless `unsent`, the backend's host. */
  failure: `${PRIVATE_PREFIX}failure`,
  failedCluster: `${PRIVATE_PREFIX}failed-cluster`,
  failedHosts: `${PRIVATE_PREFIX}failed-hosts`,
  /** In the holding listener, for a function that streams: its idle timeout, for the error to name. */
  idleTimeout: `${PRIVATE_PREFIX}idle-timeout`,
  /** On a script's own call to the holding listener, which is only to take some time. */
  pause: `${PRIVATE_PREFIX}pause`,
  /** On the answer to an upload: its response code details, which a script cannot ask for. */
  details: `${PRIVATE_PREFIX}details`,
  /** On a local reply: the reason for an error, and its message as a JSON string. */
  error: `${PRIVATE_PREFIX}error`,
  message: `${PRIVATE_PREFIX}message`,
  /** On a local reply that refuses a request because memory is short. */
  shed: `${PRIVATE_PREFIX}shed`,
  /** On a local reply: the status for a gRPC client, where the one that Envoy derives would mislead it. */
  grpcStatus: `${PRIVATE_PREFIX}grpc-status`,
  /** On a response: the function's own Vary. */
  ownVary: `${PRIVATE_PREFIX}own-vary`,
  /** On a response, for the access log: how long the request was held, and where it went then. */
  held: `${PRIVATE_PREFIX}held`,
} as const;

/** They carry a request from one step to the next, and reach neither from a client nor to a function. */
export const STEP_HEADERS = {
  /** Picks the route configuration: a listener's root table, then perhaps a shard. */
  scope: `${PRIVATE_PREFIX}scope`,
  /** From the route, for admission: a `pool` record. */
  pool: `${PRIVATE_PREFIX}pool`,
  /** From the hook: the pool or cluster that a held request may use, and its cap. */
  grant: `${PRIVATE_PREFIX}grant`,
  /** For admission, if the request has a sticky key: the numbers of the pool's clusters, the best first. */
  ranking: `${PRIVATE_PREFIX}ranking`,
  /** From the route: a `series` record. */
  series: `${PRIVATE_PREFIX}series`,
  /** From the route of a function that streams: its idle timeout and its longest duration. */
  timers: `${PRIVATE_PREFIX}timers`,
  /** From the route of a template that needs RE2: the path without its query. */
  path: `${PRIVATE_PREFIX}path`,
  /** Has the control plane answer the request. Its value is an `async` record. */
  async: `${PRIVATE_PREFIX}async`,
  /** Has the control plane check the body's signature. Its value is a `webhook` record. */
  webhook: `${PRIVATE_PREFIX}webhook`,
  /** From the login's route, to turn the login's filter on. */
  login: `${PRIVATE_PREFIX}login`,
  /** On an unusual request, once it has been prepared: the path and query as they were sent. */
  sentTarget: `${PRIVATE_PREFIX}sent-target`,
  /** The path in the form that src/routing/loose-path.ts describes. */
  loosePath: `${PRIVATE_PREFIX}loose-path`,
  /** On a path with dot segments or empty ones: how many segments at its start survive normalising. */
  keptSegments: `${PRIVATE_PREFIX}kept-segments`,
  /** On an unusual request whose path has a malformed escape. */
  malformed: `${PRIVATE_PREFIX}malformed`,
  /** The client's own X-Forwarded-Proto, since Envoy makes one up. */
  proto: `${PRIVATE_PREFIX}proto`,
  /** How the client has connected, as far as the TLS port or a trusted proxy vouches for it. */
  scheme: `${PRIVATE_PREFIX}scheme`,
  /** With trusted proxies: the client's address, unless X-Forwarded-For names one. */
  peer: `${PRIVATE_PREFIX}peer`,
  /** With the PROXY protocol: the address and port of the proxy's own socket. */
  socket: `${PRIVATE_PREFIX}socket`,
  /** The X-Forwarded-For that the function is to get, where Envoy adds to the request's own. */
  forwardedFor: `${PRIVATE_PREFIX}forwarded-for`,
  /** The parts of a request that may make it unusual, in one header for the gates. */
  summary: `${PRIVATE_PREFIX}summary`,
  /** On an unusual request, from when it has been prepared until a script has dispatched it. It is `upgrade` if a stray `Upgrade` was removed. */
  prepared: `${PRIVATE_PREFIX}prepared`,
  /** On a request whose method is not one of the usual: what it is counted under. */
  otherMethod: `${PRIVATE_PREFIX}other-method`,
  /** A `traceparent` for the request, in case it has none. */
  newTrace: `${PRIVATE_PREFIX}new-trace`,
  /** Set if the body is chunked. Envoy removes Transfer-Encoding before any filter runs. */
  chunked: `${PRIVATE_PREFIX}chunked`,
  /** Put on every request that needs authentication, with the text of its 401. */
  refusal: `${PRIVATE_PREFIX}refusal`,
} as const;

/**
 * Why an attempt at a pod failed.
 * - `unsent`: no byte of the request left, as after a failed dial.
 * - `refused`: a pod that speaks HTTP/2 refused the stream, and so never saw the request.
 * - `repeatable`: the pod closed the connection without a word, and the request is safe to send again.
 * - `reset`: the same, for any other request.
 * - `malformed`: the pod's reply could not be read.
 */
export type AttemptFailure = 'unsent' | 'refused' | 'repeatable' | 'reset' | 'malformed' | 'timeout';

/** Passed on to the executor, so that a cold start shows in the caller's logs and trace. */
export const CALLER_HEADERS: readonly string[] = [
  HEADERS.requestId,
  ...['traceparent', 'tracestate', 'baggage'],
  // The other formats that OTEL_PROPAGATORS can name.
  ...['b3', 'x-b3-traceid', 'x-b3-spanid', 'x-b3-sampled', 'x-b3-flags'],
  ...['uber-trace-id', 'x-amzn-trace-id', 'ot-tracer-traceid', 'ot-tracer-spanid', 'ot-tracer-sampled'],
];

/** The headers that take one value, and whose repeated lines Envoy joins with commas. envoy/lib/first-value.lua undoes that. */
export const SINGLE_VALUED = {
  request: [
    ...['content-type', 'authorization', 'origin', 'referer', 'user-agent'],
    ...['if-modified-since', 'if-unmodified-since', 'if-range', 'x-forwarded-host', 'x-forwarded-proto'],
  ],
  response: [
    ...['content-type', 'location', 'server', 'etag', 'date', 'expires', 'last-modified', 'age'],
    ...['access-control-allow-origin', 'access-control-allow-credentials', 'access-control-max-age'],
  ],
};

/** The values of `scheme` that mean TLS, in any letter case. Where each proxy has added its own, all must say so. */
export const OVER_TLS = '(https|wss)( *, *(https|wss))*';

/** Stands for the Host that an HTTP/1.0 request may lack. No trigger can have it. */
export const NO_HOST = 'no_host';

export const TIMEOUT_HEADER = 'x-envoy-upstream-rq-timeout-ms';

/** The headers that the hook may have set on a WebSocket's handshake. */
export const HANDSHAKE_HEADERS = [STEP_HEADERS.grant, HEADERS.hookRefusal, TIMEOUT_HEADER];
