/** A job is a leased message, with its envelope decoded. It lasts until the message is settled or handed back. */
import { decodeEnvelope, policyOf, type Envelope, type Policy } from './envelope.js';
import type { LeasedMessage } from './store/store.js';

export interface Job extends LeasedMessage {
  envelope: Omit<Envelope, 'body'>;
  /** The body of the caller's request. */
  payload: Buffer;
  policy: Policy;
}

/** What the function answered, or the router in its place. */
export interface Answer {
  status: number;
  contentType?: string;
  contentEncoding?: string;
  retryAfter?: string;
  /** The body, cut off at the size that a kept result or a destination can take. */
  body: Buffer;
  /** Set if `body` is not the whole body. */
  incomplete?: 'too_large' | 'broken_off' | 'store_full';
}

/**
 * Returns undefined if the message is not a valid envelope. A caller that has just encoded the envelope may pass it, to
 * spare decoding it again. The job then owns that envelope, and removes its body.
 */
export function jobOf(message: LeasedMessage, envelope = decodeEnvelope(message.body)): Job | undefined {
  if (!envelope) return undefined;
  const payload = Buffer.from(envelope.body ?? '', 'base64');
  // The job lasts long, and must not keep a third copy of the body.
  envelope.body = undefined;
  return { envelope, payload, policy: policyOf(envelope), ...message };
}
