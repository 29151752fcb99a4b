/** A router whose internal listener wants signatures, and signed calls to it. */
import { send } from './client.js';
import { signed } from './credentials.js';
import { fn } from './manifests.js';
import { startRouter } from './router.js';

export const LIMIT = 64 * 1024 * 1024;
export const HELLO = '/fission-function/hello';
export const LOCKED = '/fission-function/locked';
export const CHUNKED = { 'transfer-encoding': 'chunked' };

export const startSignedRouter = () =>
  startRouter({
    separateEnvoy: true,
    env: {
      FISSION_INTERNAL_AUTH_SECRET_OLD: 'the old secret',
      FISSION_ENVOY_UNVERIFIED_BYTES: String(LIMIT),
    },
    objects: [fn('hello', { requestsPerPod: 100 }), fn('locked'), fn('untyped'), fn('raw')],
  });

/** Signs the call as it is sent, but for what `signing` says. */
export function signedCall(port, target, { method = 'POST', body, headers, signing } = {}) {
  return send(port, target, {
    method,
    body,
    headers: { ...signed(target, { method, body, ...signing }), ...headers },
  });
}

export const messagesSent = (router) => router.stat('ext_proc\\.stream_msgs_sent$');
