/** Checks the HMAC of internal calls whose bodies are too long for Envoy to check. */
import { createHash } from 'node:crypto';
import { MOST_SIGNED_BYTES, VERIFIED } from '../contract/processors.js';
import {
  deriveKey,
  isFresh,
  SIGNATURE_HEADER,
  TIMESTAMP_HEADER,
  verifySignature,
} from '../fission/signing.js';
import type { Logger } from '../lib/logger.js';
import { reply, type Processors } from '../xds/processing.js';
import { BodyCheck, REPLIES, type BodyRules } from './body-check.js';
import { Budget } from './budget.js';

export interface UnverifiedLimits {
  /** What all uploads together may take of Envoy's memory before they are verified. */
  unverifiedBytes: number;
  /**
   * How long a body may take to arrive.
   * An upload may first wait twice as long for its share of `unverifiedBytes`.
   */
  uploadTimeoutMs: number;
}

export interface SignatureSettings extends UnverifiedLimits {
  /** The current secret, and during a rotation the old one. */
  secrets: string[];
  /** The longest body. A small heap makes it shorter than Fission's. */
  mostBytes: number;
}

export function signatureProcessors(settings: SignatureSettings, log: Logger): Processors {
  const keys = settings.secrets.map((secret) => deriveKey(secret, 'router-internal'));
  const budget = new Budget(settings.unverifiedBytes);
  const rules: BodyRules = {
    timeoutMs: settings.uploadTimeoutMs,
    waitMs: 2 * settings.uploadTimeoutMs,
    verified: VERIFIED,
    begin(headers) {
      const header = (name: string): string => headers.get(name) ?? '';
      if (!isFresh(header(TIMESTAMP_HEADER)))
        return { cause: 'unsigned', reason: 'the timestamp is not fresh' };
      const hash = createHash('sha256');
      return {
        mostBytes: settings.mostBytes,
        claim: (bytes, onReserved) => budget.claim(bytes, onReserved),
        update: (piece) => void hash.update(piece),
        isSigned: () =>
          verifySignature(keys, {
            method: header(':method'),
            target: header(':path'),
            bodySha256: hash.digest('hex'),
            timestamp: header(TIMESTAMP_HEADER),
            signature: header(SIGNATURE_HEADER),
          }),
      };
    },
    refuse({ cause, reason }, headers) {
      const [path] = (headers.get(':path') ?? '').split('?');
      log.debug({ method: headers.get(':method'), path, reason }, 'refused an internal call');
      return cause === 'too large' && settings.mostBytes < MOST_SIGNED_BYTES
        ? reply('PayloadTooLarge', `${reason}, the most that fits FISSION_ENVOY_HEAP_MIB\n`)
        : REPLIES[cause];
    },
  };
  return { 'signed-upload': (stream) => new BodyCheck(stream, rules).start() };
}
