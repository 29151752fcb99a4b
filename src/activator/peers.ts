import { PEER_LAG_MS } from './timings.js';

/**
 * During a rollout Kubernetes adds up to a quarter more replicas, rounded up, which carry no new load. So at least this
 * part of the replicas, rounded down, is taken to be working.
 */
const LEAST_WORKING_PART = 0.75;

/** The replicas among which the pods are divided, by IP address. */
export class Peers {
  /** Sorted, and always with this replica. */
  all: readonly string[];
  changedAt = performance.now();
  /** What must be added to a snapshot's times to get the wall clock's. */
  readonly clockOffset = performance.timeOrigin;
  /** For each number of replicas that DNS has listed, the last time at which it listed that many. */
  private readonly listedUntil = new Map<number, number>();
  private listed: number | undefined;

  constructor(readonly self = '') {
    this.all = [self];
  }

  /**
   * How many replicas carry the load. In a rolling restart that is fewer than there are: one that has just come
   * has no callers yet, and takes over those of one that is still listed.
   */
  workingAt(now: number): number {
    let fewest = this.listed ?? 1;
    for (const [count, until] of this.listedUntil)
      if (now - until < PEER_LAG_MS) fewest = Math.min(fewest, count);
    return Math.max(fewest, Math.floor(this.all.length * LEAST_WORKING_PART), 1);
  }

  /** Takes the addresses that are listed now. A replica that is not ready is not among them. */
  update(addresses: string[]): void {
    if (this.listed !== undefined) this.listedUntil.set(this.listed, performance.now());
    this.listed = new Set(addresses).size;
    const all = [...new Set([...addresses, this.self])].sort();
    if (all.join() === this.all.join()) return;
    this.all = all;
    this.changedAt = performance.now();
  }
}
