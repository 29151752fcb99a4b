import { randomUUID } from 'node:crypto';
import type { ErrorReason } from '../contract/errors.js';
import type { PoolKey } from '../fission/admission.js';

export interface Refusal {
  reason: ErrorReason;
  message: string;
  /** The executor's own status. In debug mode the caller gets it. */
  executorStatus?: number;
}

/** Where a held request may go, provided that Envoy counts fewer than `cap` requests there. */
export interface Grant {
  /** A pool, of whose pods Envoy picks one; a cluster; or that cluster's uncounted twin for WebSockets. */
  to: 'pool' | 'cluster' | 'sockets';
  name: string;
  cap: number;
  /** With `sockets`: how long the handshake may take. */
  handshakeMs?: number;
}

/** One stay of a request in the hook. It is answered once. */
export interface Visit {
  grant(grant: Grant, retryId: string): void;
  refuse(refusal: Refusal): void;
}

/** An attempt at a backend that got no reply. */
export interface FailedAttempt {
  /** `refused` means that a pod which speaks HTTP/2 turned the stream away unread. That is no fault of the pod. */
  cause: 'dial' | 'refused' | 'reset';
  cluster: string;
  /** After a reset, the Host that the backend was sent. It shows which pod of a shared cluster failed. */
  host: string;
}

export interface Arrival {
  poolKey: PoolKey;
  envoy: string;
  isWebSocket: boolean;
  /** The request id and trace context, for the executor. */
  headers: Record<string, string>;
  /** Present when the request has been here before. */
  retryId?: string;
  /** Present when the request is back because an attempt failed. */
  failed?: FailedAttempt;
}

/** Why a grant is over: the request has ended, or is back because it found no capacity or its attempt failed. */
export type GrantEnd = 'ended' | 'missed' | 'failed';

/** A request from its first visit to the hook until its end. */
export class HeldRequest {
  /** Random, so that an id from an earlier process is not taken for one of ours. */
  readonly retryId: string = randomUUID();
  /** When the present wait began. A grant that missed does not restart it. */
  since = performance.now();
  /** Grants for which Envoy then found no capacity. */
  missedGrants = 0;
  /** When the last of those came back. */
  missedAt = -Infinity;
  failedDials = 0;
  refusedStreams = 0;
  resets = 0;
  /** Set while it is in a queue. */
  leaveQueue: (() => void) | undefined;
  private visit: Visit | undefined;
  private onGrantEnd: ((end: GrantEnd) => void) | undefined;

  constructor(
    readonly arrival: Arrival,
    /** True for a WebSocket without `streaming`, which takes capacity only until its handshake is answered. */
    readonly isHandshake: boolean,
    private readonly onAnswer: (refusal?: Refusal) => void,
  ) {}

  get isReturning(): boolean {
    return this.missedGrants + this.failedDials + this.refusedStreams + this.resets > 0;
  }

  begin(visit: Visit, { failed, retryId }: Arrival): void {
    if (failed?.cause === 'dial') this.failedDials++;
    else if (failed?.cause === 'refused') this.refusedStreams++;
    else if (failed) this.resets++;
    else if (retryId === this.retryId) {
      this.missedGrants++;
      this.missedAt = performance.now();
    }
    if (failed) this.since = performance.now();
    this.release(failed ? 'failed' : 'missed');
    this.visit = visit;
  }

  /** Answers once `delivered` has settled, which says that Envoy has the clusters. */
  grant(grant: Grant, delivered: Promise<unknown>, onEnd?: (end: GrantEnd) => void): void {
    this.leaveQueue?.();
    this.onGrantEnd = onEnd;
    const { visit } = this;
    void delivered.then(() => {
      if (visit === this.visit) this.answer()?.grant(grant, this.retryId);
    });
  }

  refuse(refusal: Refusal): void {
    this.leaveQueue?.();
    this.answer(refusal)?.refuse(refusal);
  }

  /** Gives up its place in a queue, or its grant. */
  release(end: GrantEnd = 'ended'): void {
    const { onGrantEnd } = this;
    this.visit = this.onGrantEnd = undefined;
    this.leaveQueue?.();
    onGrantEnd?.(end);
  }

  private answer(refusal?: Refusal): Visit | undefined {
    const { visit } = this;
    this.visit = undefined;
    if (visit) this.onAnswer(refusal);
    return visit;
  }
}
