import type { Call } from './call.js';

/** The callers that wait on one Envoy, oldest first. */
export class Lane {
  // Those that were woken in vain stay ahead of all that never were.
  private readonly returning = new Set<Call>();
  private readonly fresh = new Set<Call>();
  private slotHolders = 0;

  constructor(readonly envoy: string) {}

  get size(): number {
    return this.returning.size + this.fresh.size;
  }

  /** The slots that would serve them all. WebSockets that hold none can take turns on one. */
  get demand(): number {
    return this.slotHolders + (this.size > this.slotHolders ? 1 : 0);
  }

  get head(): Call | undefined {
    return (this.returning.size > 0 ? this.returning : this.fresh).values().next().value;
  }

  add(call: Call): void {
    (call.returning ? this.returning : this.fresh).add(call);
    if (call.holdsSlot) this.slotHolders++;
  }

  delete(call: Call): void {
    if ((this.returning.delete(call) || this.fresh.delete(call)) && call.holdsSlot) this.slotHolders--;
  }

  *[Symbol.iterator](): Iterator<Call> {
    yield* this.returning;
    yield* this.fresh;
  }
}

/** A pool's waiters. Each Envoy counts requests by itself, so each has a lane. */
export class Queue {
  private readonly byEnvoy = new Map<string, Lane>();
  private length = 0;

  get size(): number {
    return this.length;
  }

  /** Only lanes with a waiter. */
  get lanes(): Lane[] {
    return [...this.byEnvoy.values()];
  }

  /** The longest waiter at the head of a lane. */
  get head(): Call | undefined {
    let oldest: Call | undefined;
    for (const { head } of this.byEnvoy.values())
      if (head && (!oldest || head.since < oldest.since)) oldest = head;
    return oldest;
  }

  add(call: Call): void {
    const { envoy } = call.arrival;
    const lane = this.byEnvoy.get(envoy) ?? new Lane(envoy);
    this.byEnvoy.set(envoy, lane);
    lane.add(call);
    this.length++;
    call.leaveQueue = () => {
      call.leaveQueue = undefined;
      lane.delete(call);
      this.length--;
      if (lane.size === 0) this.byEnvoy.delete(envoy);
    };
  }

  *[Symbol.iterator](): Iterator<Call> {
    for (const lane of this.lanes) yield* lane;
  }
}
