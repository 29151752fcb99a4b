/** Answers the requests to a call's status address: its state, its result, and its cancellation. */
import { ASYNC_HEADERS } from '../../contract/async.js';
import { OVER_TLS, STEP_HEADERS } from '../../contract/headers.js';
import type { ProcessingResponse } from '../../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import type { StatusCode } from '../../generated/envoy/type/v3/StatusCode.js';
import { settingHeaders } from '../../xds/processing.js';
import { batched } from '../batching.js';
import type { Context } from '../context.js';
import { firstHeader, type Handler, type RequestHead } from '../exchange.js';
import { CALLER_WAIT_MS, retryUntil } from '../store/retry.js';
import type { StoredEntry } from '../store/store.js';
import { parseAddress } from './address.js';
import { hasEnded, keptUntil, statusOf, type CallRecord } from './call-record.js';
import { corsHeaders, isPreflight, STATUS_METHODS } from './cors.js';
import { isResultKey, MOST_RESULT_BYTES, recordIn, resultKeyOf } from './records.js';

/** However many callers poll, the store gets one read at a time from a replica, and then this pause. */
const READ_PAUSE_MS = 10;
/** Beyond this many requests that wait for those reads, the next gets 429. */
const MOST_WAITING = 1024;
/** None of the requests needs a body, but some clients send one with a DELETE. */
const MOST_BODY_BYTES = 4096;

const IS_TLS = new RegExp(`^${OVER_TLS}$`, 'i');

interface Reply {
  status: number;
  body?: string | Buffer;
  headers?: Record<string, string | undefined>;
}

const text = (status: number, message: string, headers?: Reply['headers']): Reply => ({
  status,
  body: `${message}\n`,
  headers: { 'content-type': 'text/plain; charset=utf-8', ...headers },
});

const NOT_FOUND = text(404, 'there is no such call, or its time is up');
const INCOMPLETE = {
  too_large: `the function's answer had over ${MOST_RESULT_BYTES / 1024} KiB, and was not kept`,
  store_full: "the store is full, so the function's answer was not kept",
  broken_off: "the function's answer broke off, and was not kept",
};

function statusReply(status: number, record: CallRecord): Reply {
  const headers = { 'content-type': 'application/json', [ASYNC_HEADERS.state]: record.state };
  const body = `${JSON.stringify(statusOf(record))}\n`;
  return { status, body, headers: { ...headers, 'retry-after': hasEnded(record) ? undefined : '1' } };
}

function responseOf({ status, body = '', headers }: Reply, cors: Reply['headers']): ProcessingResponse {
  const all = Object.entries({ ...headers, ...cors, 'cache-control': 'no-store' }).filter(
    ([, value]) => value,
  );
  return {
    immediate_response: {
      // The function's status need not be one that Envoy's enumeration has a name for.
      status: { code: status as StatusCode },
      headers: settingHeaders(Object.fromEntries(all)),
      body: Buffer.isBuffer(body) ? body : Buffer.from(body),
    },
  };
}

export class StatusApi {
  private waiting = 0;
  private lastRead: Promise<unknown> = Promise.resolve();
  private readonly read = batched((keys: readonly string[]) => this.readInTurn(keys), READ_PAUSE_MS);

  constructor(private readonly context: Context) {}

  handlerFor(head: RequestHead): Handler {
    const { key, trigger, wantsResult } = parseAddress(head.path);
    const found = this.context.findTrigger(trigger);
    const cors = corsHeaders(found, head);
    return {
      owner: 'status',
      mostBodyBytes: MOST_BODY_BYTES,
      tooLarge: responseOf(text(413, 'a request to a status address needs no body'), cors),
      answer: async () => {
        if (found?.policies?.requiresTls && !IS_TLS.test(firstHeader(head, STEP_HEADERS.scheme)))
          return responseOf(text(403, 'the trigger takes only requests over TLS'), cors);
        if (!isPreflight(head)) return responseOf(await this.answer(head.method, key, wantsResult), cors);
        return responseOf(cors ? { status: 204 } : text(403, 'cross-origin requests not permitted'), cors);
      },
    };
  }

  private async answer(method: string, key: string, wantsResult: boolean): Promise<Reply> {
    const allowed = STATUS_METHODS.filter((one) => !wantsResult || one !== 'DELETE');
    if (!allowed.includes(method)) return text(405, '405 method not allowed', { allow: allowed.join(', ') });
    if (this.waiting >= MOST_WAITING)
      return text(429, 'too many callers are polling', { 'retry-after': '1' });
    this.waiting++;
    let hasAskedToCancel = false;
    const reply = await retryUntil(Date.now() + CALLER_WAIT_MS, async () => {
      const record = recordIn(await this.read(key));
      if (!record || Date.now() >= keptUntil(record)) return NOT_FOUND;
      if (wantsResult) return this.result(key, record);
      if (method !== 'DELETE') return statusReply(200, record);
      // If the store failed halfway, the call may be cancelled already by this very request.
      if (record.state !== 'queued' && !hasAskedToCancel) return statusReply(409, record);
      hasAskedToCancel = true;
      const after = await this.context.records.cancel(key);
      return after ? statusReply(after.state === 'cancelled' ? 200 : 409, after) : NOT_FOUND;
    });
    this.waiting--;
    return reply ?? text(503, 'async invocation store unavailable');
  }

  private async result(key: string, record: CallRecord): Promise<Reply> {
    const { result, lastStatus: status, state } = record;
    if (!result || !status) return statusReply(hasEnded(record) ? 410 : 202, record);
    const headers = { [ASYNC_HEADERS.state]: state };
    if (result.incomplete) return text(502, INCOMPLETE[result.incomplete], headers);
    const body = result.bytes > 0 ? (await this.read(resultKeyOf(key)))?.value : '';
    if (body === undefined) return NOT_FOUND;
    const { contentType = 'application/octet-stream', contentEncoding } = result;
    const ofBody = { 'content-type': contentType, 'content-encoding': contentEncoding };
    // An address works on every host, so a result that is a web page must not run as that host's.
    return { status, body, headers: { ...headers, ...ofBody, 'content-security-policy': 'sandbox' } };
  }

  /** Reads one batch after another. `batched` alone would start all full batches at once. */
  private async readInTurn(keys: readonly string[]): Promise<(StoredEntry | undefined)[]> {
    const reading = this.lastRead.then(() => this.readEntries([...new Set(keys)]));
    this.lastRead = reading.catch(() => undefined);
    const entries = await reading;
    return keys.map((key) => entries.get(key));
  }

  private async readEntries(keys: string[]): Promise<Map<string, StoredEntry>> {
    const { store, records } = this.context;
    const entries = await store.get(keys);
    let hasChanged = false;
    for (const [key, entry] of entries) {
      const record = isResultKey(key) ? undefined : recordIn(entry);
      if (record && (await records.failIfDead(key, record))) hasChanged = true;
    }
    return hasChanged ? store.get(keys) : entries;
  }
}
