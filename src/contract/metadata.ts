/** The namespaces of a request's dynamic metadata and filter state, by who reads them. */
import { FILTERS } from './filters.js';

export const METADATA = {
  /** From the hook: a request's retry id, and how long it was held. */
  hook: 'fission',
  /** From the hook: the headers that a script is to give a WebSocket's handshake. */
  hookHeaders: 'fission.hook-headers',
  accessLog: 'fission.log',
  /** Set while a script waits for a response's body. */
  heldResponse: 'fission.held',
  /** A request's copy, for the recorder. */
  record: 'fission.record',
  /** The label under which Envoy counts a request. */
  series: 'fission.series',
  /** The cluster that admission has chosen for a WebSocket's handshake. */
  choice: 'fission.choice',
  /** The name of the route on which a handshake began to wait. */
  waitedOn: 'fission.waited-on',
  /** Set once all of an upload has come. */
  upload: 'fission.upload',
  /** The response code details of an answer whose end is held back. */
  lingering: 'fission.lingering',
  /** Set for a request that a script sheds, since a script cannot choose its reply's details. */
  shed: 'fission.shed',
  /** Set for a reply that is counted as compressed. */
  compressed: 'fission.compressed',
  /** Set for a call whose signature is right. */
  signature: 'fission.signature',
  /** The same, for a webhook. */
  webhook: 'fission.webhook',
  /** Envoy's own, for what tokens say. */
  tokens: 'envoy.filters.http.jwt_authn',
  /** On a route that requires claims: the WWW-Authenticate of its refusal. */
  challenge: 'fission.challenge',
  /** Envoy's own, for choosing among a cluster's endpoints. */
  subset: 'envoy.lb',
  /** A template's variables. */
  template: 'fission.template',
} as const;

/** The attribute by which the hook learns which Envoy is calling. */
export const NODE_ATTRIBUTE = 'xds.node.id';

/** The attribute by which the login learns the client's address and port. */
export const CLIENT_ATTRIBUTE = 'source.address';

/** Where in `tokens` the claims from an OpenID provider are. */
export const OIDC_CLAIMS = 'oidc';

/** Where a route keeps the timers of a function that streams, as text. A script sees only what is under its filter's name. */
export const TIMER_METADATA = FILTERS.respond;
