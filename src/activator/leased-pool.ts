import type { Lease } from '../fission/executor.js';
import { isServingOrExpected, type Backend } from './backend.js';
import type { GrantEnd, HeldRequest } from './held-request.js';
import type { Turn } from './plan/leased.js';
import type { Action } from './plan/snapshot.js';
import { Pool } from './pool.js';
import { SLOT_KEEP_MS } from './timings.js';

export interface Slot {
  lease: Lease;
  pod: Backend;
  takenAt: number;
  /** How and when its last grant ended, and how many of that request's grants had missed by then. */
  last?: { end: GrantEnd; at: number; missedGrants: number };
}

export class LeasedRecords {
  readonly admission = 'leased';
  /** The slots that have no request, and how many have one or are on their way back to the executor. */
  readonly slots = { spare: new Set<Slot>(), running: 0, returning: 0 };
  turn: Turn = { yieldsUntil: -Infinity };
}

/** The pool that holds a slot at the executor for every request that runs, as a `strict` function needs. */
export class LeasedPool extends Pool {
  readonly records = new LeasedRecords();
  private readonly slots = this.records.slots;

  protected override perform(action: Action): void {
    if (action.type === 'grant' && action.slot) this.use(action.slot, action.waiter);
    else if (action.type === 'release') this.release(action.slot);
    else super.perform(action);
  }

  protected take(lease: Lease): boolean {
    const pod = this.backends.name(lease.executorAddress, lease.address);
    this.slots.spare.add({ lease, pod, takenAt: performance.now() });
    return isServingOrExpected(pod);
  }

  private use(slot: Slot, request: HeldRequest): void {
    this.slots.spare.delete(slot);
    this.slots.running++;
    this.grant(request, this.clusters.byBackend.get(slot.pod), (end) => {
      this.slots.running--;
      const last = { end, at: performance.now(), missedGrants: request.missedGrants };
      this.slots.spare.add({ lease: slot.lease, pod: slot.pod, takenAt: slot.takenAt, last });
      // The plan is put off in two cases. A request that has come back must first reach the head of the queue. And if
      // other requests run while none waits, the plan would only keep the slot for the next request.
      if (end === 'ended' && (this.queue.size > 0 || this.slots.running === 0)) this.advance();
      else this.advanceWithin(SLOT_KEEP_MS);
    });
  }

  private release(slot: Slot): void {
    this.slots.spare.delete(slot);
    this.slots.returning++;
    void slot.lease.release().then(() => {
      this.slots.returning--;
      this.calls.noteSlotReturned();
      this.advance();
    });
  }
}
