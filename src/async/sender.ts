/** Sends a stored call to an internal listener, and works out whether the function got it. It follows no redirect. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { ASYNC_HEADERS } from '../contract/async.js';
import type { ErrorReason } from '../contract/errors.js';
import { HEADERS } from '../contract/headers.js';
import { deriveKey } from '../fission/signing.js';
import { backOffMs, type BackOff } from '../lib/back-off.js';
import { messageOf } from '../lib/errors.js';
import type { Context } from './context.js';
import { deliveryOf } from './delivery.js';
import { MOST_PAYLOAD_BYTES } from './destinations.js';
import { httpCall, TimedOut, type Response } from './http-call.js';
import type { Answer, Job } from './job.js';
import { MOST_RESULT_BYTES } from './results/records.js';

/** How long a router may take to learn of a function that another replica knows, or to listen again. */
const ROUTER_LAG_MS = 2000;
const REPEAT: BackOff = { firstMs: 50, longestMs: 500 };
/** A delivery must end this long before its lease does, to leave time for the store. A short lease leaves a sixth. */
const SETTLING_MS = 10_000;
/** With these errors, nothing was sent. */
const UNREACHABLE = /^(ECONNREFUSED|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
/** The router's errors that say that a pod has been given the request. */
const ERRORS_AFTER_SENDING: ErrorReason[] = [
  'function_error',
  'function_timeout',
  'stream_idle',
  'stream_max_duration',
];
/** When the router itself answers with one of these, the fault is not the call's: a wrong secret, or overload. */
const REFUSALS = [401, 408, 429, 503];

export type Outcome =
  | { kind: 'answered'; answer: Answer }
  /** There was no answer within the lease, or the stored request is not valid HTTP. */
  | { kind: 'failed'; cause: string }
  /** The router did not give the call to the function, or has itself gone away. No attempt is spent. */
  | { kind: 'undelivered'; cause: string };

/** `isTransient` is set if the router is not listening or does not know the function, which a short wait may cure. */
type SendResult = Outcome & { isTransient?: boolean };

const first = (value: string | string[] | undefined): string | undefined =>
  Array.isArray(value) ? value[0] : value;

function answerOf({ status, headers, body, incomplete }: Response): Answer {
  return {
    status,
    contentType: first(headers['content-type']),
    contentEncoding: headers['content-encoding']?.toString(),
    retryAfter: first(headers['retry-after']),
    body,
    incomplete,
  };
}

/** Says why the router answered without giving the call to the function. Returns undefined if it did give it. */
function refusalIn({ status, headers }: Response): string | undefined {
  const [details, reason] = first(headers[ASYNC_HEADERS.source])?.split(' ') ?? [];
  if (reason) return ERRORS_AFTER_SENDING.includes(reason as ErrorReason) ? undefined : reason;
  // Without our header, the reply is from Fission's router, or from an Envoy that has not run its filters. Fission's
  // router names the executor in its errors, and adds a request id to whatever a function answers.
  if (!details && headers[HEADERS.component] === 'executor') return `the executor had no pod (${status})`;
  const isFromFunction = details ? details === 'via_upstream' : HEADERS.requestId in headers;
  return !isFromFunction && REFUSALS.includes(status) ? `the router answered ${status}` : undefined;
}

export class Sender {
  private readonly pool: Pool;
  private readonly key: Buffer | undefined;

  constructor(
    private readonly context: Context,
    /** Aborted when the router begins to shut down. */
    readonly draining: AbortSignal,
  ) {
    const { deliveryUrl, secret } = context.settings;
    this.pool = new Pool(deliveryUrl.origin, { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: 2 ** 21 });
    this.key = secret ? deriveKey(secret, 'router-internal') : undefined;
  }

  /** Delivers the job's version of the function, or the live function if that version is gone. */
  async deliver(job: Job): Promise<Outcome> {
    const { namespace, function: reference, functionVersion } = job.envelope;
    const [name = '', alias] = reference.split(':');
    const version = functionVersion || undefined;
    const outcome = await this.sendWithRepeats(job, version);
    if (outcome.kind !== 'answered' || !outcome.isTransient) return outcome;
    if (this.draining.aborted || this.context.findFunction(namespace, name, version ?? alias))
      return { kind: 'undelivered', cause: 'the router at ROUTER_INTERNAL_URL does not know the function' };
    if (!version) return outcome;
    this.context.counters.versionFallbacks.inc();
    this.context.log.info({ id: job.id, version }, 'the version is gone, so the live function gets the call');
    return this.deliver({ ...job, envelope: { ...job.envelope, functionVersion: undefined } });
  }

  /** Breaks off every delivery. */
  close(): Promise<void> {
    return this.pool.destroy();
  }

  private async sendWithRepeats(job: Job, version: string | undefined): Promise<SendResult> {
    const lastAt = Date.now() + ROUTER_LAG_MS;
    for (let repeats = 0; ; repeats++) {
      const outcome = await this.send(job, version);
      if (!outcome.isTransient || this.draining.aborted || Date.now() >= lastAt) return outcome;
      await sleep(backOffMs(REPEAT, repeats));
    }
  }

  /** Envoy enforces `functionTimeout`. The limit here only ends a delivery that would outlast its lease. */
  private async send(job: Job, version: string | undefined): Promise<SendResult> {
    const timeoutMs = job.leaseEnd - Date.now() - Math.min(SETTLING_MS, this.context.settings.leaseMs / 6);
    if (timeoutMs <= 0) return { kind: 'undelivered', cause: 'the lease was nearly over' };
    const mostBytes = job.envelope.keepResult ? MOST_RESULT_BYTES : MOST_PAYLOAD_BYTES;
    try {
      const response = await httpCall(
        this.pool,
        deliveryOf(job, version, this.context.settings.deliveryUrl, this.key),
        { timeoutMs, mostBytes },
      );
      const answer = answerOf(response);
      const wasCutByShutdown = answer.incomplete === 'broken_off' && this.draining.aborted;
      const cause = wasCutByShutdown ? 'the router has shut down' : refusalIn(response);
      if (cause) return { kind: 'undelivered', cause };
      return {
        kind: 'answered',
        answer,
        isTransient: answer.status === 404 && HEADERS.routeMiss in response.headers,
      };
    } catch (error) {
      if (error instanceof TimedOut)
        return { kind: 'failed', cause: 'no answer within FISSION_ENVOY_ASYNC_LEASE' };
      const { code = '' } = error as NodeJS.ErrnoException;
      const kind = code === 'UND_ERR_INVALID_ARG' ? 'failed' : 'undelivered';
      return { kind, cause: messageOf(error) || code, isTransient: UNREACHABLE.test(code) };
    }
  }
}
