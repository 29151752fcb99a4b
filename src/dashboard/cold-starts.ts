import type { Wait } from '../activator/activator.js';
import type { ErrorReason } from '../contract/errors.js';
import { poolKeyOf, type PoolKey } from '../fission/admission.js';

const MOST_KEPT = 500;
const MOST_LISTED = 20;

export interface ColdStart {
  function: PoolKey;
  /** When its first caller came. */
  beganAt: Date;
  /** From then until a pod took a caller. Absent if none did, or if its code did not load. */
  firstPodMs?: number;
  /** Set under `dev`, where such code still gets a pod that answers with the cause. */
  hasFailedToLoad?: true;
  /** When its last caller was answered. */
  endedAt: Date;
  callers: number;
  /** Includes the time in the queue behind other callers. */
  longestWaitMs: number;
  refused: number;
  /** The last refusal's. Its message is left out, since it may quote the executor. */
  reason?: ErrorReason;
}

/** The latest cold starts. Callers who waited together count as one, so that a burst does not fill the list. */
export class ColdStarts {
  /** Newest first. */
  private readonly recent: ColdStart[] = [];

  latest(isWanted: (pool: PoolKey) => boolean = () => true): ColdStart[] {
    return this.recent.filter((start) => isWanted(start.function)).slice(0, MOST_LISTED);
  }

  note({ fn, cold, milliseconds, refusal }: Wait, now: Date, failedToLoadAt = -Infinity): void {
    if (!cold) return;
    const since = now.getTime() - Math.round(milliseconds);
    let start = this.recent.find(
      (earlier) => earlier.function === poolKeyOf(fn) && earlier.endedAt.getTime() > since,
    );
    if (!start) {
      start = {
        function: poolKeyOf(fn),
        beganAt: new Date(since),
        endedAt: now,
        callers: 0,
        longestWaitMs: 0,
        refused: 0,
      };
      if (this.recent.unshift(start) > MOST_KEPT) this.recent.pop();
    }
    start.endedAt = now;
    start.callers++;
    start.longestWaitMs = Math.max(start.longestWaitMs, Math.round(milliseconds));
    if (refusal) {
      start.refused++;
      start.reason = refusal.reason;
    } else if (failedToLoadAt >= start.beganAt.getTime()) start.hasFailedToLoad = true;
    else start.firstPodMs ??= now.getTime() - start.beganAt.getTime();
  }
}
