import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `check` gives a truthy value, and returns it. A throw counts as "not yet". */
export async function until(check, { timeoutMs = 20_000, pauseMs = 10 } = {}) {
  let cause;
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(pauseMs)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`timed out waiting for ${check}`, { cause });
}
