/** Names that several parts of the configuration share. */

/** The listener inside Envoy where requests wait for a pod. */
export const HOLDING_LISTENER = 'holding';
/** A copy of it for uploads and retries, which waits for the other end to close a connection. */
export const LINGERING_LISTENER = 'holding.lingering';
export const CONTROL_PLANE_CLUSTER = 'control-plane';
export const TLS_LISTENER = 'tls';
