import { setTimeout as sleep } from 'node:timers/promises';

/** A check costs CPU that other tests need, so the pause between checks grows with the wait. */
const usualPauseMs = (waitedMs) => Math.min(10 + waitedMs / 10, 60);

/**
 * Polls until `check` gives a truthy value, and returns it. A throw counts as "not yet", and a timeout names the
 * error of the last check as its cause.
 */
export async function until(check, { timeoutMs = 20_000, pauseMs } = {}) {
  let cause;
  for (const start = Date.now(); Date.now() - start < timeoutMs;) {
    try {
      const value = await check();
      if (value) return value;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    await sleep(pauseMs ?? usualPauseMs(Date.now() - start));
  }
  throw new Error(`timed out waiting for ${check}`, { cause });
}
