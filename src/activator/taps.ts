import { messageOf } from '../lib/errors.js';
import type { Surroundings } from './context.js';
import type { Pool } from './pool.js';
import { tapIntervalMs } from './timings.js';

const BATCH_SIZE = 1000;

/** When an address was last used, and when the executor was last told of that by a tap. */
export interface Usage {
  usedAt: number;
  tappedAt: number;
}

/** Returns true if a tap is due, and then counts it as sent. */
export function takeTap(usage: Usage, idleSeconds: number): boolean {
  const now = performance.now();
  const isDue = usage.usedAt > usage.tappedAt && now - usage.tappedAt >= tapIntervalMs(idleSeconds);
  if (isDue) usage.tappedAt = now;
  return isDue;
}

/** Tells the executor which addresses are in use, one call at a time. */
export class Taps {
  private sending = false;
  private failing = false;

  /** While a call is under way, the taps that come due stay due until the next load report. */
  async send(pools: Pool[], { executor, log }: Surroundings): Promise<void> {
    if (this.sending) return;
    const taps = pools.flatMap((pool) =>
      pool.takeTaps().map(({ executorAddress }) => ({ fn: pool.fn, executorAddress })),
    );
    this.sending = true;
    try {
      while (taps.length > 0) {
        await executor.tap(taps.splice(0, BATCH_SIZE));
        this.failing = false;
      }
    } catch (error) {
      // The taps are not sent again. A pod that is still in use gets another soon.
      if (!this.failing)
        log.warn(
          { cause: messageOf(error) },
          'could not tap the executor, so it may reap pods that are in use',
        );
      this.failing = true;
    }
    this.sending = false;
  }
}
