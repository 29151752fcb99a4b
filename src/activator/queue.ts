import type { HeldRequest } from './held-request.js';

/** Waiters in the order of their arrival, except that those which have come back from a grant go first. */
export class Waiters {
  private readonly returning = new Set<HeldRequest>();
  private readonly fresh = new Set<HeldRequest>();
  private handshakes = 0;

  get size(): number {
    return this.returning.size + this.fresh.size;
  }

  /** The capacity that would serve them all. Handshakes are brief, so they can take turns. */
  get demand(): number {
    return this.size - this.handshakes + Math.min(this.handshakes, 1);
  }

  get head(): HeldRequest | undefined {
    return (this.returning.size > 0 ? this.returning : this.fresh).values().next().value;
  }

  add(request: HeldRequest): void {
    (request.isReturning ? this.returning : this.fresh).add(request);
    if (request.isHandshake) this.handshakes++;
  }

  delete(request: HeldRequest): void {
    if ((this.returning.delete(request) || this.fresh.delete(request)) && request.isHandshake)
      this.handshakes--;
  }

  *[Symbol.iterator](): Iterator<HeldRequest, undefined> {
    yield* this.returning;
    yield* this.fresh;
  }
}

/** A pool's waiters. Each Envoy counts requests by itself, so the waiters are also grouped by their Envoy. */
export class Queue extends Waiters {
  /** Only the Envoys that have a waiter. */
  readonly byEnvoy = new Map<string, Waiters>();

  override add(request: HeldRequest): void {
    const { envoy } = request.arrival;
    const waiters = this.byEnvoy.get(envoy) ?? new Waiters();
    this.byEnvoy.set(envoy, waiters);
    waiters.add(request);
    super.add(request);
    request.leaveQueue = () => {
      request.leaveQueue = undefined;
      waiters.delete(request);
      this.delete(request);
      if (waiters.size === 0) this.byEnvoy.delete(envoy);
    };
  }
}
