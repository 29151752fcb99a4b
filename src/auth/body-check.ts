/**
 * Checks the signature of a request's body. Envoy sends a copy of the body in pieces, and each piece is hashed and
 * dropped. Envoy holds the request back until the last piece has been answered.
 */
import type { HttpBody__Output } from '../generated/envoy/service/ext_proc/v3/HttpBody.js';
import type { HttpHeaders__Output } from '../generated/envoy/service/ext_proc/v3/HttpHeaders.js';
import type { ProcessingResponse } from '../generated/envoy/service/ext_proc/v3/ProcessingResponse.js';
import {
  headersOf,
  onLeave,
  reply,
  type ProcessingRequest,
  type ProcessingStream,
} from '../xds/processing.js';

/** The check of one request. */
export interface Verifier {
  mostBytes: number;
  /**
   * Reserves Envoy's memory for the body, as `Budget.claim` does. It may call `onLagging` to have the memory back.
   * Absent if the body need not wait for any.
   */
  claim?: (bytes: number, onReserved: () => void, onLagging: () => void) => () => void;
  /** The longest pause in the body, if that is shorter than the time for all of it. */
  stallMs?: number;
  update(piece: Buffer): void;
  isSigned(): boolean;
}

export type Cause = 'unsigned' | 'too large' | 'too slow' | 'no room';

export interface Refusal {
  cause: Cause;
  reason: string;
}

export interface BodyRules {
  /** How long a body may take to arrive. */
  timeoutMs: number;
  /** How long it may first wait for its share of memory. */
  waitMs: number;
  /** Where in Envoy's dynamic metadata a request is vouched for. */
  verified: { namespace: string; key: string };
  /** Returns a refusal if the headers alone decide. */
  begin(headers: Map<string, string>): Verifier | Refusal;
  refuse(refusal: Refusal, headers: Map<string, string>): ProcessingResponse;
}

export const RETRY_SOON = { 'retry-after': '5' };

export const REPLIES: Record<Cause, ProcessingResponse> = {
  unsigned: reply('Unauthorized'),
  'too large': reply('PayloadTooLarge'),
  'too slow': reply('RequestTimeout', 'the body did not arrive within FISSION_ENVOY_UNVERIFIED_TIMEOUT\n'),
  'no room': reply(
    'ServiceUnavailable',
    'other uploads have filled FISSION_ENVOY_UNVERIFIED_BYTES\n',
    undefined,
    RETRY_SOON,
  ),
};

export class BodyCheck {
  private headers = new Map<string, string>();
  private verifier: Verifier | undefined;
  private bytes = 0;
  private timer: NodeJS.Timeout | undefined;
  private stallTimer: NodeJS.Timeout | undefined;
  private releaseBudget: (() => void) | undefined;
  private isOver = false;

  constructor(
    private readonly stream: ProcessingStream,
    private readonly rules: BodyRules,
  ) {}

  start(): void {
    // Envoy lets the request through if the stream just ends, so it must always get an answer.
    onLeave(this.stream, () => this.finish(REPLIES.unsigned));
    this.stream.on('data', ({ request_headers, request_body }: ProcessingRequest) => {
      if (this.isOver) return;
      if (request_headers) this.takeHeaders(request_headers);
      else if (request_body && this.verifier) this.takePiece(this.verifier, request_body);
      else this.refuse('unsigned', 'trailers are not signed');
    });
  }

  private takeHeaders(message: HttpHeaders__Output): void {
    this.headers = headersOf(message);
    const verifier = this.rules.begin(this.headers);
    if ('cause' in verifier) {
      this.refuse(verifier.cause, verifier.reason);
      return;
    }
    this.verifier = verifier;
    const length = Number(this.headers.get('content-length') ?? verifier.mostBytes);
    if (length > verifier.mostBytes) this.refuseLength(verifier);
    else if (message.end_of_stream) this.verify(verifier, { request_headers: {} });
    else if (verifier.claim) this.awaitBudget(verifier, length);
    else this.awaitBody(verifier);
  }

  /** Envoy reads no more of an upload until its headers are answered. */
  private awaitBudget(verifier: Verifier, bytes: number): void {
    const giveUp = (): void => this.refuse('no room', 'there was no room for the body');
    this.timer = setTimeout(giveUp, this.rules.waitMs);
    this.releaseBudget = verifier.claim?.(
      bytes,
      () => this.awaitBody(verifier),
      () => this.refuse('too slow', 'the body stalled while others were waiting'),
    );
  }

  private awaitBody({ stallMs }: Verifier): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.refuse('too slow', 'the body was too slow'), this.rules.timeoutMs);
    if (stallMs) this.stallTimer = setTimeout(() => this.refuse('too slow', 'the body stalled'), stallMs);
    this.stream.write({ request_headers: {} });
  }

  private takePiece(verifier: Verifier, { body, end_of_stream }: HttpBody__Output): void {
    this.stallTimer?.refresh();
    this.bytes += body.length;
    verifier.update(body);
    if (this.bytes > verifier.mostBytes) this.refuseLength(verifier);
    else if (end_of_stream) this.verify(verifier, { request_body: {} });
    else this.stream.write({ request_body: {} });
  }

  private verify(verifier: Verifier, lastAnswer: ProcessingResponse): void {
    const { namespace, key } = this.rules.verified;
    const fields = { [namespace]: { structValue: { fields: { [key]: { boolValue: true } } } } };
    if (verifier.isSigned()) this.finish({ ...lastAnswer, dynamic_metadata: { fields } });
    else this.refuse('unsigned', 'the signature does not match');
  }

  private refuseLength({ mostBytes }: Verifier): void {
    this.refuse('too large', `the body is longer than ${mostBytes} bytes`);
  }

  private refuse(cause: Cause, reason: string): void {
    this.finish(this.rules.refuse({ cause, reason }, this.headers));
  }

  /** Ends the stream, so that the call no longer depends on this process. */
  private finish(response: ProcessingResponse): void {
    if (this.isOver) return;
    this.isOver = true;
    clearTimeout(this.timer);
    clearTimeout(this.stallTimer);
    this.releaseBudget?.();
    if (!this.stream.writable) return;
    this.stream.write(response);
    this.stream.end();
  }
}
