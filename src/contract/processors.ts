/** What Envoy's configuration and the control plane agree on about ext_proc. */
import { METADATA } from './metadata.js';

/** Every ext_proc filter calls the same gRPC method. This metadata says which one is calling. */
export const PROCESSOR_KEY = 'fission-processor';

export type ProcessorName = 'hook' | 'handshake' | 'async' | 'login' | 'signed-upload' | 'webhook';

export const MOST_SIGNED_BYTES = 64 * 1024 * 1024;

/** The dynamic metadata that the control plane gives a call whose signature is right. */
export const VERIFIED = { namespace: METADATA.signature, key: 'verified' } as const;

/** GitHub sends no more than this. */
export const MOST_WEBHOOK_BYTES = 25 * 1024 * 1024;

export const WEBHOOK_VERIFIED = { namespace: METADATA.webhook, key: 'verified' } as const;

/** The response code details of the control plane's refusal of a webhook. */
export const WEBHOOK_REFUSED = 'webhook_refused';
