import { setMaxListeners } from 'node:events';
import { ExecutorError, type Lease } from '../../fission/executor.js';
import { isServing, isTrusted, type Backend } from '../backend.js';
import { MOST_CALLS_AT_ONCE } from '../executor-calls.js';
import { CHECK_BATCH_MS, CHECK_TIMEOUT_MS, LIFE_SIGN_MS, pause, ROLL_CALL_RETRY_MS } from '../timings.js';
import type { CountedPool } from './counted-pool.js';

const BATCH_SIZE = 32;

export interface RollCallRequest {
  /** The pods that the executor is to name. */
  sought: Backend[];
  /** The executor names only pods that have fewer slots taken than this. */
  perPod: number;
  /** Whether to go on until the executor has no more pods, so as to find those of other replicas. */
  findsAll: boolean;
}

export class RollCallResult {
  /**
   * - `done`: the executor named all that was wanted.
   * - `exhausted`: it named all the pods that it has.
   * - `failed`: a call failed, or was not answered in time.
   */
  outcome: 'done' | 'exhausted' | 'failed' = 'done';
  perPod = 1;
  startedAt = -Infinity;
  endedAt = -Infinity;
  retryAt = -Infinity;
}

/**
 * Has the executor confirm the pods that no slice lists. The executor checks a pod only when it hands that pod out,
 * and the caller cannot say which. But it never hands out a pod whose slots are taken. So a roll call keeps every slot
 * that it gets, until the pods that it seeks have been named or the executor answers 429. Then it returns them all.
 */
export async function holdRollCall(
  pool: CountedPool,
  { sought, perPod, findsAll }: RollCallRequest,
): Promise<void> {
  const { records } = pool;
  records.isInRollCall = true;
  const startedAt = performance.now();
  const cancellation = new AbortController();
  setMaxListeners(MOST_CALLS_AT_ONCE, cancellation.signal);
  const unnamed = new Set(sought);
  const leases: Lease[] = [];
  const slotsByPod = new Map<string, number>();
  /** The calls under way, oldest first, with the time at which each began. */
  const calls = new Map<Promise<void>, number>();
  let outcome: RollCallResult['outcome'] | undefined;
  let unsought = 0;
  let inquiry: Promise<void> | undefined;

  const noteNamed = (lease: Lease): void => {
    const { executorAddress, address } = lease;
    leases.push(lease);
    const slots = (slotsByPod.get(executorAddress) ?? 0) + 1;
    slotsByPod.set(executorAddress, slots);
    // Where one address stands for all the pods, the executor would name it without end.
    if (slots > perPod) outcome ??= 'exhausted';
    if (pool.isClosed) return;
    const known = pool.backends.byAddress.get(executorAddress);
    const wasTrusted = known && isTrusted(known, performance.now());
    if (!unnamed.delete(pool.backends.name(executorAddress, address))) unsought++;
    if (!wasTrusted) pool.advance();
  };
  const noteError = (error: unknown): void => {
    if (error instanceof ExecutorError && error.atCapacity) outcome ??= 'exhausted';
    else outcome = 'failed';
    if (!isReply(error)) inquiry ??= renewTrustIfDown(pool, sought, performance.now());
  };

  for (;;) {
    const now = performance.now();
    for (const pod of unnamed) if (pod.listed || !isServing(pod)) unnamed.delete(pod);
    const wanted = unnamed.size + Math.max(records.toFind, Number(findsAll));
    if (wanted === 0 || pool.isClosed) outcome ??= 'done';
    const oldestCallAt = calls.values().next().value ?? now;
    if (now - oldestCallAt > LIFE_SIGN_MS) inquiry ??= renewTrustIfDown(pool, sought, oldestCallAt);
    if (now - oldestCallAt > CHECK_TIMEOUT_MS) {
      outcome = 'failed';
      cancellation.abort();
    }
    // The executor picks pods at random. The more it names that are not sought, the more calls are made at once.
    const atOnce = outcome
      ? 0
      : Math.min(Math.max(wanted, unsought), MOST_CALLS_AT_ONCE, calls.size + BATCH_SIZE);
    while (calls.size < atOnce) {
      const call: Promise<void> = pool.context.executor
        .check(pool.fn, perPod, cancellation.signal)
        .then(noteNamed, noteError)
        .finally(() => calls.delete(call));
      calls.set(call, now);
    }
    if (outcome) for (const lease of leases.splice(0, BATCH_SIZE)) void lease.release();
    if (outcome && calls.size + leases.length === 0) break;
    const answered = calls.size > 0 ? [Promise.all(calls.keys())] : [];
    await Promise.race([pause(CHECK_BATCH_MS), ...answered]);
  }

  await inquiry;
  const endedAt = performance.now();
  const retryAt = endedAt + ROLL_CALL_RETRY_MS * Math.random();
  Object.assign(records.lastRollCall, { outcome, perPod, startedAt, endedAt, retryAt });
  records.isInRollCall = false;
  pool.advance();
}

const isReply = (error: unknown): boolean => error instanceof ExecutorError && error.status !== undefined;

/**
 * An executor that is down has deleted nothing, so the pods that were trusted when it fell silent stay trusted. But a
 * check also goes unanswered while a deleted pod is replaced. An empty tap, which needs no work, tells the two apart.
 */
async function renewTrustIfDown(pool: CountedPool, pods: Backend[], silentSince: number): Promise<void> {
  const isAlive = pool.context.executor.tap([]).then(() => true, isReply);
  if (await Promise.race([isAlive, pause(LIFE_SIGN_MS)])) return;
  for (const pod of pods) if (isTrusted(pod, silentSince)) pod.namedAt = performance.now();
  pool.advance();
}
