/** Accepts async calls: stores each, and then answers 202. */
import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import { ASYNC_HEADERS } from '../contract/async.js';
import { HEADERS } from '../contract/headers.js';
import type { Policies } from '../fission/objects.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import { reply } from '../xds/processing.js';
import type { Consumer } from './consumer.js';
import type { Context } from './context.js';
import { isDeliverable } from './delivery.js';
import { base64, envelopeFor, parseJson, policyOf, type Envelope } from './envelope.js';
import { firstHeader, jsonReply, type Handler, type RequestHead, type HandlerFactory } from './exchange.js';
import { keyOfAddress, newAddress } from './results/address.js';
import { CALLER_WAIT_MS, retryUntil } from './store/retry.js';
import { newNonce } from './store/rows.js';
import { ifFull } from './store/store.js';
import { storedRequestOf } from './stored-request.js';

const MOST_BODY_BYTES = 256 * 1024;
const MOST_HEADER_BYTES = 256 * 1024;

const TOO_LARGE = reply('PayloadTooLarge', 'request body exceeds the async invocation limit\n');
const HEADERS_TOO_LARGE = reply(
  'RequestHeaderFieldsTooLarge',
  `the path and headers of an async call may have ${MOST_HEADER_BYTES / 1024} KiB\n`,
);
const UNDELIVERABLE = reply(
  'RequestHeaderFieldsTooLarge',
  "the delivery of this async call would exceed the router's limits on headers, which grow with FISSION_ENVOY_HEAP_MIB\n",
);
const STORE_UNAVAILABLE = reply('ServiceUnavailable', 'async invocation store unavailable\n');
const STORE_FULL = reply('ServiceUnavailable', 'the async invocation store is full\n');
const NO_FUNCTION = reply('NotFound', '404 page not found\n');

interface Call {
  functionKey: string;
  envelope: Envelope;
  dedupKey?: string;
}

interface Accepted {
  id: string;
  /** The status address, if the trigger keeps results. */
  address?: string;
}

/** Identifies the caller by the claims of its verified token, if it has one. */
function callerOf(head: RequestHead): unknown[] {
  const claims = parseJson(Buffer.from(firstHeader(head, HEADERS.claims), 'base64url'));
  const { iss, sub, client_id: client } = (claims ?? {}) as Record<string, unknown>;
  return [iss, sub, client];
}

/**
 * The store's dedup keys are global, so one function's caller could otherwise suppress another's calls. A repeat is
 * given the first call's status address, so where results are kept, a key counts only for its trigger and its caller.
 * The holder of an API key always has dedup keys of its own, and so has each name that is previewed.
 */
function dedupKeyOf(
  head: RequestHead,
  functionKey: string,
  policies: Policies | undefined,
): string | undefined {
  const given = firstHeader(head, ASYNC_HEADERS.dedupKey);
  if (!given) return undefined;
  const scoped = policies?.keepResultMs ? JSON.stringify([head.route, ...callerOf(head), given]) : given;
  // No header holds a line end, so no other caller can write this text.
  const holder = firstHeader(head, HEADERS.caller);
  const held = holder ? `${holder}\n${scoped}` : scoped;
  const preview = policies?.preview && firstHeader(head, HEADERS.preview);
  return `${functionKey}/${hash('sha256', preview ? `\n${preview}\n${held}` : held)}`;
}

export class Intake {
  /** The calls being stored, by dedup key. A store may miss a repeat that comes while it is still writing the first. */
  private readonly storing = new Map<string, Promise<Accepted | undefined>>();

  /** `loaded` resolves once the functions are known. After a restart, an Envoy can call before that. */
  constructor(
    private readonly context: Context,
    private readonly consumer: Consumer,
    private readonly loaded: Promise<void>,
  ) {}

  handlerFor(head: RequestHead): ReturnType<HandlerFactory> {
    if (head.bytes > MOST_HEADER_BYTES) return { refusal: HEADERS_TOO_LARGE };
    return {
      owner: `${firstHeader(head, HEADERS.functionNamespace)}/${firstHeader(head, HEADERS.functionName)}`,
      mostBodyBytes: MOST_BODY_BYTES,
      tooLarge: TOO_LARGE,
      answer: (body) => this.accept(head, body).catch(ifFull(STORE_FULL)),
    } satisfies Handler;
  }

  private async accept(head: RequestHead, body: Buffer): Promise<ProcessingResponse> {
    await this.loaded;
    const version = firstHeader(head, HEADERS.functionVersion) || undefined;
    const namespace = firstHeader(head, HEADERS.functionNamespace);
    const fn = this.context.findFunction(namespace, firstHeader(head, HEADERS.functionName), version);
    if (!fn) return NO_FUNCTION;
    const { headers, request } = storedRequestOf(head);
    const [method, path, query] = [head.method, unescape(head.path), head.query || undefined];
    const envelope = envelopeFor(
      fn,
      { version },
      { method, path, query, headers, request, body: base64(body), depth: 0 },
    );
    if (!isDeliverable(envelope, this.context.settings)) return UNDELIVERABLE;
    const policies = this.context.findTrigger(head.route)?.policies;
    const keepMs = policies?.keepResultMs;
    const dedupKey = dedupKeyOf(head, fn.key, policies);
    const call = { functionKey: fn.key, envelope, dedupKey };
    const accepted = await this.sharingRepeats(dedupKey, () =>
      keepMs ? this.storeWithRecord(call, head.route, keepMs) : this.store(call),
    );
    if (!accepted) return STORE_UNAVAILABLE;
    const { id, address } = accepted;
    return jsonReply(
      'Accepted',
      { invocationId: id },
      { [ASYNC_HEADERS.id]: id, ...(address && { location: address }) },
    );
  }

  /** Runs `store`, unless a call with the same dedup key is being stored, whose result is then shared. */
  private sharingRepeats(
    dedupKey: string | undefined,
    store: () => Promise<Accepted | undefined>,
  ): Promise<Accepted | undefined> {
    if (dedupKey === undefined) return store();
    const storing = this.storing.get(dedupKey) ?? store().finally(() => this.storing.delete(dedupKey));
    this.storing.set(dedupKey, storing);
    return storing;
  }

  private async store({ functionKey, envelope, dedupKey }: Call): Promise<Accepted | undefined> {
    const options = { nonce: newNonce(), dedupKey };
    const id = await this.consumer.enqueue(functionKey, envelope, options, Date.now() + CALLER_WAIT_MS);
    return id ? { id } : undefined;
  }

  /** The record is written before the message, so a consumer always finds it. */
  private async storeWithRecord(
    { functionKey, envelope, dedupKey }: Call,
    trigger: string,
    keepMs: number,
  ): Promise<Accepted | undefined> {
    const { records } = this.context;
    const deadline = Date.now() + CALLER_WAIT_MS;
    const unusedAddress = newAddress(trigger);
    const terms = { keepMs, expiresAt: policyOf(envelope).expiresAt, dedupKey };
    const address = await retryUntil(deadline, () => records.open(unusedAddress, terms));
    if (!address) return undefined;
    const key = keyOfAddress(address);
    const withKey = { ...envelope, keepResult: { key } };
    // The record's key is the message's dedup key or its nonce, so that a cancellation can find the message.
    const options = dedupKey ? { nonce: newNonce(), dedupKey: key } : { nonce: key };
    const id = await this.consumer.enqueue(functionKey, withKey, options, deadline);
    return id ? { id, address } : undefined;
  }
}
