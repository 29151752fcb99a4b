import { ExecutorError, type AddressCall, type Lease } from '../fission/executor.js';
import { backOffMs, type BackOff } from '../lib/back-off.js';
import { messageOf } from '../lib/errors.js';
import type { Pool } from './pool.js';
import { CALL_PAUSE, SLOT_POLL, UNNEEDED_CALL_MS } from './timings.js';

/** The most calls that one pool may have under way, so that it leaves room at the executor for the others. */
export const MOST_CALLS_AT_ONCE = 256;
/** A pool makes no further call while this many of its calls are overdue: unanswered, and no longer counted on. */
const MOST_OVERDUE = 8;

interface PendingCall {
  overdueAt: number;
  neededAt: number;
  cancellation: AbortController;
}

/** One pool's calls for addresses: how many are under way, how they have fared, and when the next may go. */
export class ExecutorCalls {
  /** The calls under way that are not overdue, and so are still expected to bring an address. */
  expected = 0;
  /** The most that `expected` may be raised to now. */
  limit = 0;
  /** The last failure. Any address ends an error, but only a new pod ends a 429. */
  failure: ExecutorError | undefined;
  /** The kind of the last call, if it brought no new pod. The other kind may do better. */
  unhelpful: AddressCall | undefined;
  /** When the last call was made, and when the executor last answered 429. */
  askedAt = -Infinity;
  atCapacityAt = -Infinity;
  /** Oldest first. */
  private readonly calls = new Set<PendingCall>();
  private pauses = 0;
  private pausedUntil = -Infinity;

  constructor(private readonly pool: Pool) {}

  get pending(): number {
    return this.calls.size;
  }

  get atCapacity(): boolean {
    return this.failure?.atCapacity ?? false;
  }

  /** Brings `expected` and `limit` up to date for a plan. */
  count(now: number): void {
    this.expected = [...this.calls].filter(({ overdueAt }) => overdueAt > now).length;
    const isPaused = now < this.pausedUntil || this.pending - this.expected >= MOST_OVERDUE;
    // While the executor fails, one call at a time finds out when it has recovered.
    this.limit = isPaused ? 0 : this.failure ? 1 : MOST_CALLS_AT_ONCE;
  }

  /** The call carries the request id and trace context of the first waiter. */
  ask(call: AddressCall, patienceMs: number): void {
    const { backends, context, fn, queue } = this.pool;
    const now = (this.askedAt = performance.now());
    const pending = { overdueAt: now + patienceMs, neededAt: now, cancellation: new AbortController() };
    const { signal } = pending.cancellation;
    this.calls.add(pending);
    this.expected++;
    const options = {
      headers: queue.head?.arrival.headers ?? {},
      readyPods: backends.serving.length,
      signal,
    };
    context.executor.lease(call, fn, options).then(
      (lease) => {
        this.calls.delete(pending);
        this.succeed(call, lease);
      },
      (error: unknown) => {
        this.calls.delete(pending);
        if (!signal.aborted)
          this.fail(call, error instanceof ExecutorError ? error : new ExecutorError(messageOf(error)));
      },
    );
  }

  /** Keeps the oldest `count` calls. The others are cancelled once they have been unneeded for a while. */
  keep(count: number): void {
    const now = performance.now();
    let left = count;
    for (const call of this.calls) {
      // No waiter counts on an overdue call, but it may yet be the first to answer.
      if (call.overdueAt > now ? left-- > 0 : count > 0) call.neededAt = now;
      else if (now - call.neededAt > UNNEEDED_CALL_MS) this.cancel(call);
    }
  }

  cancelAll(): void {
    for (const call of this.calls) this.cancel(call);
  }

  /** The executor has a free slot now, so the pause after a 429 ends. */
  noteSlotReturned(): void {
    if (this.atCapacity) this.pausedUntil = performance.now();
  }

  /** A failure that no call has met for a while says nothing about the next call. */
  forgetOldFailure(): void {
    if (performance.now() > this.pausedUntil + CALL_PAUSE.longestMs) this.forgetFailure();
  }

  private succeed(call: AddressCall, lease: Lease): void {
    const helps = this.pool.supply(lease, call);
    this.unhelpful = helps ? undefined : call;
    if (!this.atCapacity) this.failure = undefined;
    if (helps) this.forgetFailure();
    else this.pause(CALL_PAUSE);
    this.pool.advance();
  }

  private fail(call: AddressCall, error: ExecutorError): void {
    const { context, fn, records } = this.pool;
    if (error.atCapacity) this.atCapacityAt = performance.now();
    else if (error.message !== this.failure?.message) {
      context.log.warn(
        { function: fn.key, call, status: error.status, cause: error.message },
        'the executor gave no address',
      );
    }
    this.failure = error;
    this.unhelpful = error.atCapacity ? call : undefined;
    this.pause(error.atCapacity && records.admission === 'leased' ? SLOT_POLL : CALL_PAUSE);
    this.pool.planNow({ type: 'call failed' });
  }

  private forgetFailure(): void {
    this.failure = undefined;
    this.pausedUntil = -Infinity;
    this.pauses = 0;
  }

  private cancel(call: PendingCall): void {
    this.calls.delete(call);
    call.cancellation.abort();
  }

  private pause(backOff: BackOff): void {
    const now = performance.now();
    if (now >= this.pausedUntil) this.pausedUntil = now + backOffMs(backOff, this.pauses++);
  }
}
