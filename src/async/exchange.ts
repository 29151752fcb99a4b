/** Reads a whole HTTP request from one of Envoy's ext_proc streams, and writes the reply to it. */
import { ASYNC_REPLY, type AsyncRequestKind } from '../contract/async.js';
import { HEADERS, STEP_HEADERS } from '../contract/headers.js';
import { RECORDS } from '../contract/records.js';
import { readRecord } from '../contract/text-record.js';
import type { HttpHeaders__Output } from '../generated/envoy/service/ext_proc/v3/HttpHeaders.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import { onLeave, reply, type ProcessingRequest, type ProcessingStream } from '../xds/processing.js';
import { FairBudget } from './fair-budget.js';

/** The memory that all requests together may take until they are answered. */
const MOST_BYTES = 32 * 2 ** 20;
/** The memory that a request takes besides its headers and body. */
const REQUEST_BYTES = 8192;
const BODY_TIMEOUT_MS = 30_000;

const TOO_SLOW = reply('RequestTimeout', `the body did not arrive within ${BODY_TIMEOUT_MS / 1000}s\n`);
const TOO_BUSY = reply('ServiceUnavailable', 'too many async calls are waiting for the store\n');
const INTERNAL_ERROR = reply('InternalServerError', 'the request could not be handled\n');

export interface RequestHead {
  /** These three fields come from a header that Envoy sets, which src/contract/async.ts describes. */
  kind: AsyncRequestKind;
  strippedBytes: number;
  route: string;
  method: string;
  /** The path and the query, as they were sent. */
  path: string;
  query: string;
  /** By lower-case name, with each value of one that is repeated. Each character stands for one byte. */
  headers: Map<string, string[]>;
  /** The size of the headers. */
  bytes: number;
}

/** What to do with a request whose headers have come. */
export interface Handler {
  /** Names the share of the memory budget that the request draws on. */
  owner: string;
  mostBodyBytes: number;
  tooLarge: ProcessingResponse;
  answer(body: Buffer): Promise<ProcessingResponse>;
}

export type HandlerFactory = (head: RequestHead) => Handler | { refusal: ProcessingResponse };

export const requestBudget = (): FairBudget => new FairBudget(MOST_BYTES);

const NOT_ASCII = /\P{ASCII}/u;

/** These convert between text and its UTF-8, as a string with one character for each byte. */
export const asText = (bytes: string): string =>
  NOT_ASCII.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes;
export const asBytes = (text: string): string =>
  NOT_ASCII.test(text) ? Buffer.from(text).toString('latin1') : text;

export const firstHeader = ({ headers }: Pick<RequestHead, 'headers'>, name: string): string =>
  asText(headers.get(name)?.[0] ?? '');

export function jsonReply(
  code: 'OK' | 'Accepted',
  value: object,
  headers?: Record<string, string>,
): ProcessingResponse {
  return reply(code, `${JSON.stringify(value)}\n`, 'application/json', headers);
}

function headOf(message: HttpHeaders__Output): RequestHead {
  const headers = new Map<string, string[]>();
  let bytes = 0;
  for (const { key, raw_value } of message.headers?.headers ?? []) {
    const values = headers.get(key) ?? [];
    values.push(raw_value.toString('latin1'));
    headers.set(key, values);
    bytes += key.length + raw_value.length;
  }
  const first = (name: string): string => firstHeader({ headers }, name);
  // Envoy may already have rewritten `:path` for the function, so the caller's own path comes from a header.
  const [path = '', ...query] = (first(STEP_HEADERS.sentTarget) || first(HEADERS.fullUrl)).split('?');
  const { kind, strippedBytes = 0, route = '' } = readRecord(RECORDS.async, first(STEP_HEADERS.async));
  const method = first(':method');
  return {
    kind: kind as AsyncRequestKind,
    strippedBytes,
    route,
    method,
    path,
    query: query.join('?'),
    headers,
    bytes,
  };
}

/** Envoy never reports the end of a request with upgrade headers, so the length has to tell. */
function lengthOf(head: RequestHead): number | undefined {
  const length = firstHeader(head, 'content-length');
  if (length) return Number(length);
  return head.headers.has('upgrade') ? 0 : undefined;
}

/** Reads one request and has its handler answer it. The caller gets an answer whatever goes wrong. */
export class Exchange {
  private handler: Handler | undefined;
  private state: 'reading' | 'answering' | 'over' = 'reading';
  private length: number | undefined;
  private readonly chunks: Buffer[] = [];
  private received = 0;
  private taken = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly stream: ProcessingStream,
    private readonly handlerFor: HandlerFactory,
    private readonly budget: FairBudget,
  ) {}

  start(): void {
    onLeave(this.stream, () => this.state === 'reading' && this.finish(INTERNAL_ERROR));
    this.stream.on('data', ({ request_headers, request_body }: ProcessingRequest) => {
      if (this.state !== 'reading') return;
      if (request_headers) this.takeHeaders(request_headers);
      else this.takePiece(request_body?.body ?? Buffer.alloc(0), request_body?.end_of_stream ?? true);
    });
  }

  private takeHeaders(message: HttpHeaders__Output): void {
    const head = headOf(message);
    const handler = this.handlerFor(head);
    if ('refusal' in handler) {
      this.finish(handler.refusal);
      return;
    }
    this.handler = handler;
    this.length = lengthOf(head);
    if ((this.length ?? 0) > handler.mostBodyBytes) {
      this.finish(handler.tooLarge);
      return;
    }
    if (!this.reserve(handler, head.bytes + REQUEST_BYTES)) return;
    if (message.end_of_stream || this.length === 0) this.answer(handler);
    else this.timer = setTimeout(() => this.finish(TOO_SLOW), BODY_TIMEOUT_MS);
  }

  private takePiece(piece: Buffer, isLast: boolean): void {
    const { handler } = this;
    if (!handler) {
      this.finish(INTERNAL_ERROR);
      return;
    }
    this.received += piece.length;
    if (this.received > handler.mostBodyBytes) {
      this.finish(handler.tooLarge);
      return;
    }
    if (!this.reserve(handler, piece.length)) return;
    // The piece is copied, since it is a view that would keep a larger buffer alive.
    this.chunks.push(Buffer.from(piece));
    if (isLast || this.received === this.length) this.answer(handler);
  }

  private reserve({ owner }: Handler, bytes: number): boolean {
    const isGranted = this.budget.tryTake(owner, bytes);
    if (isGranted) this.taken += bytes;
    else this.finish(TOO_BUSY);
    return isGranted;
  }

  private answer(handler: Handler): void {
    this.state = 'answering';
    clearTimeout(this.timer);
    handler.answer(Buffer.concat(this.chunks.splice(0))).then(
      (response) => this.finish(response),
      () => this.finish(INTERNAL_ERROR),
    );
  }

  private finish(response: ProcessingResponse): void {
    this.state = 'over';
    clearTimeout(this.timer);
    if (this.handler) this.budget.giveBack(this.handler.owner, this.taken);
    if (!this.stream.writable) return;
    this.stream.write({ immediate_response: { details: ASYNC_REPLY, ...response.immediate_response } });
    this.stream.end();
  }
}
