/** Checks the signatures of webhooks. Their keys never leave this process. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import { STEP_HEADERS } from '../contract/headers.js';
import { WEBHOOK_REFUSED, WEBHOOK_VERIFIED } from '../contract/processors.js';
import { RECORDS } from '../contract/records.js';
import { readRecord } from '../contract/text-record.js';
import { signingKeysOf, type KeySets } from '../fission/key-sets.js';
import {
  isWebhookScheme,
  TOLERANCE_SECONDS,
  WEBHOOK_SCHEMES,
  type Webhook,
} from '../fission/webhook-schemes.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import { onLeave, reply, type ProcessingStream } from '../xds/processing.js';
import {
  BodyCheck,
  RETRY_SOON,
  type BodyRules,
  type Cause,
  type Refusal,
  type Verifier,
} from './body-check.js';
import type { UnverifiedLimits } from './signatures.js';
import { WebhookMemory } from './webhook-memory.js';

/** A body up to this length costs Envoy about what any request does, so it never waits for memory. */
const SHORT_BODY_BYTES = 64 * 1024;
/** A body that has reserved memory may pause for this long, if nobody waits for that memory. */
const STALL_MS = 5000;
/** The length of a SHA-256 in each encoding. */
const SIGNATURE_LENGTHS = { hex: 64, base64: 44 };

const STATUSES = {
  unsigned: ['Unauthorized', '401 Unauthorized'],
  'too large': ['PayloadTooLarge', '413 Payload Too Large'],
  'too slow': ['RequestTimeout', '408 Request Timeout'],
  'no room': ['ServiceUnavailable', '503 Service Unavailable'],
} as const satisfies Record<Cause, unknown>;

function refusalReply({ cause, reason }: Refusal): ProcessingResponse {
  const [code, words] = STATUSES[cause];
  const headers = cause === 'no room' ? RETRY_SOON : {};
  const { immediate_response } = reply(code, `${words}: ${reason}\n`, undefined, headers);
  return { immediate_response: { ...immediate_response, details: WEBHOOK_REFUSED } };
}

const isFresh = (timestamp: string): boolean =>
  /^\d{1,12}$/.test(timestamp) &&
  Math.abs(Math.floor(Date.now() / 1000) - Number(timestamp)) <= TOLERANCE_SECONDS;

export function signatureCheck(
  scheme: Webhook['scheme'],
  keys: Buffer[],
  headers: Map<string, string>,
): Pick<Verifier, 'update' | 'isSigned'> | Refusal {
  const rules = WEBHOOK_SCHEMES[scheme];
  const { preamble, timestamp, signatures } = rules.read(
    rules.headers.map((name) => headers.get(name) ?? ''),
  );
  const given = signatures
    .map((text) => Buffer.from(text))
    .filter(({ length }) => length === SIGNATURE_LENGTHS[rules.encoding]);
  if (given.length === 0) return { cause: 'unsigned', reason: 'the signature is malformed' };
  if (timestamp !== undefined && !isFresh(timestamp))
    return { cause: 'unsigned', reason: `the timestamp is not within ${TOLERANCE_SECONDS} seconds of now` };
  const hmacs = keys.map((key) => createHmac('sha256', key).update(preamble));
  return {
    update: (piece) => hmacs.forEach((hmac) => hmac.update(piece)),
    isSigned: () =>
      hmacs
        .map((hmac) => Buffer.from(hmac.digest(rules.encoding)))
        .some((right) => given.some((signature) => timingSafeEqual(signature, right))),
  };
}

export class Webhooks {
  private keySets: KeySets | undefined;
  /** After a restart, an Envoy can call before the keys have been read. */
  private readonly early = new Set<ProcessingStream>();
  private readonly memory: WebhookMemory;
  private readonly rules: BodyRules;

  /** After `clientStallMs`, unless that is 0, Envoy takes a request that it has not been reading for a stalled one. */
  constructor({ unverifiedBytes, uploadTimeoutMs }: UnverifiedLimits, clientStallMs: number) {
    this.memory = new WebhookMemory(unverifiedBytes, uploadTimeoutMs);
    this.rules = {
      timeoutMs: uploadTimeoutMs,
      waitMs: Math.min(2 * uploadTimeoutMs, clientStallMs / 2 || Infinity),
      verified: WEBHOOK_VERIFIED,
      begin: (headers) => this.begin(headers),
      refuse: refusalReply,
    };
  }

  useKeys(keySets: KeySets): void {
    this.keySets = keySets;
    for (const stream of this.early) this.process(stream);
    this.early.clear();
  }

  process(stream: ProcessingStream): void {
    if (this.keySets) {
      new BodyCheck(stream, this.rules).start();
    } else {
      this.early.add(stream);
      onLeave(stream, () => this.early.delete(stream));
    }
  }

  private begin(headers: Map<string, string>): Verifier | Refusal {
    const terms = readRecord(RECORDS.webhook, headers.get(STEP_HEADERS.webhook) ?? '');
    const { scheme, trigger, mostBytes } = terms;
    const set = this.keySets?.get(terms.set);
    if (!set || !isWebhookScheme(scheme)) return { cause: 'no room', reason: 'the trigger has no keys' };
    const check = signatureCheck(scheme, signingKeysOf(set, scheme).keys, headers);
    if ('cause' in check) return check;
    if (Number(headers.get('content-length') ?? mostBytes) > SHORT_BODY_BYTES) {
      const { claim, note } = this.memory.accountFor(trigger);
      const update = (piece: Buffer): void => {
        note(piece.length);
        check.update(piece);
      };
      return { ...check, update, mostBytes, claim, stallMs: STALL_MS };
    }
    return { ...check, mostBytes };
  }
}
