/** Ways to go easy on the API server. */
import { setTimeout as sleep } from 'node:timers/promises';

/** Doubles from `firstMs` up to `longestMs`, less up to a quarter so that replicas drift apart. */
export function backOff(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** failures, longestMs) * (1 - Math.random() / 4);
}

/** A token bucket. */
export class RateLimit {
  private tokens: number;
  private filledAt = performance.now();

  constructor(
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst;
  }

  /** Resolves when it is the caller's turn. */
  async take(signal: AbortSignal): Promise<void> {
    const now = performance.now();
    this.tokens = Math.min(this.burst, this.tokens + ((now - this.filledAt) / 1000) * this.perSecond) - 1;
    this.filledAt = now;
    if (this.tokens < 0) await sleep((-this.tokens / this.perSecond) * 1000, undefined, { signal });
  }
}
