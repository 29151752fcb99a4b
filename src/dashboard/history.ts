/** The calls of one function, version or trigger over the last quarter of an hour, in a fixed amount of memory. */
import { UNANSWERED } from '../control-plane/request-feed.js';
import { BUCKETS_MS } from '../envoy/series.js';

export const STEP_MS = 30_000;
const STEPS = 30;
/** The numbers that are kept for each step. `latency` is the index of the bucket that holds the 95th percentile. */
const FIELDS = { calls: 0, failed: 1, unanswered: 2, clientErrors: 3, latency: 4 };
type Field = keyof typeof FIELDS;
const WIDTH = Object.keys(FIELDS).length;
/** After the steps comes the count of each latency bucket in the newest step. */
const HISTOGRAM = STEPS * WIDTH;

/** The same share as in the alert FissionFunctionErrors. */
const FAILING_SHARE = 0.05;
/** Some callers always leave. It tells of the function only if most do, and more than one or two. */
const UNANSWERED_SHARE = 0.5;
const FEWEST_UNANSWERED = 3;
const RECOVERY_MS = 60_000;

export interface Calls {
  count: number;
  status: number;
  /** An index into `BUCKETS_MS`. The one past its end is for all that are slower. */
  bucket: number;
}

/** What one report of Envoy's says of a function, version or trigger. */
export interface Report {
  calls: Calls[];
  /** How many of the calls with a status below 400 had a reply that broke off. */
  broken?: number;
  /** When the first of its failures ended, if that is known. */
  firstFailureAt?: number;
}

interface Counts {
  calls: number;
  /** Those with a status from 500, or a reply that broke off. */
  failed: number;
  /** Those whose caller left before the response headers. */
  unanswered: number;
  /** Those with a status from 400 to 498. */
  clientErrors: number;
}

export interface TrafficView extends Counts {
  /** When the trouble began, if it is not over. */
  failingSince?: Date;
  /** The start of the first step. */
  from: Date;
  stepMs: number;
  /** Oldest first. 95% of a step's calls had their response headers within `p95Ms`, or else `isSlower`. */
  steps: (Counts & { p95Ms?: number; isSlower?: true })[];
}

const stepAt = (time: number): number => Math.floor(time / STEP_MS);

function outcomeOf(status: number): 'failed' | 'unanswered' | 'clientErrors' | 'succeeded' {
  if (status === UNANSWERED) return 'unanswered';
  return status >= 500 ? 'failed' : status >= 400 ? 'clientErrors' : 'succeeded';
}

export class History {
  private readonly numbers = new Uint32Array(HISTOGRAM + BUCKETS_MS.length + 1);
  /** The newest step that has calls. */
  private newest = 0;
  private trouble:
    { since: number; lastAt: number; hasSucceeded: boolean; isUnanswered: boolean } | undefined;

  add({ calls, broken = 0, firstFailureAt }: Report, now: number): void {
    const step = this.advanceTo(stepAt(now));
    const since = this.failingSince(now) ?? firstFailureAt ?? now;
    const added = { failed: broken, unanswered: 0, clientErrors: 0, succeeded: -broken };
    for (const { count, status, bucket } of calls) {
      added[outcomeOf(status)] += count;
      this.grow(this.indexOf(step, 'calls'), count);
      this.grow(HISTOGRAM + bucket, count);
    }
    for (const field of ['failed', 'unanswered', 'clientErrors'] as const)
      this.grow(this.indexOf(step, field), added[field]);
    this.numbers[this.indexOf(step, 'latency')] = this.percentileBucket(this.at(step, 'calls') * 0.95);

    const lately = (field: Field): number => this.at(step, field) + this.at(step - 1, field);
    const fails = added.failed > 0 && lately('failed') >= FAILING_SHARE * lately('calls');
    if (fails || (added.unanswered > 0 && this.goesUnanswered()))
      this.trouble = { since, lastAt: now, hasSucceeded: false, isUnanswered: !fails };
    if (this.trouble && added.succeeded > 0) this.trouble.hasSucceeded = true;
  }

  /** Trouble ends a minute after the last failure, but only if a call has succeeded: silence is no recovery. */
  failingSince(now: number): number | undefined {
    const { trouble } = this;
    if (!trouble || stepAt(trouble.lastAt) <= stepAt(now) - STEPS) return undefined;
    return trouble.hasSucceeded && now - trouble.lastAt > RECOVERY_MS ? undefined : trouble.since;
  }

  /** Whether the trouble is that callers leave, and not that calls fail. */
  get isUnanswered(): boolean {
    return this.trouble?.isUnanswered ?? false;
  }

  /** Whether most of the last quarter of an hour's calls have ended in a 4xx. */
  isMostlyRefused(now: number): boolean {
    return 2 * this.total('clientErrors', now) > this.total('calls', now);
  }

  isEmpty(now: number): boolean {
    return this.newest <= stepAt(now) - STEPS;
  }

  total(field: keyof Counts, now: number): number {
    let sum = 0;
    for (let step = stepAt(now) - STEPS + 1; step <= this.newest; step++) sum += this.at(step, field);
    return sum;
  }

  view(now: number): TrafficView {
    const [first, since] = [stepAt(now) - STEPS + 1, this.failingSince(now)];
    const steps = Array.from({ length: STEPS }, (_, offset) => {
      const at = (field: Field): number => this.at(first + offset, field);
      const bound = BUCKETS_MS[at('latency')];
      const latency = bound ? { p95Ms: bound } : { p95Ms: BUCKETS_MS.at(-1), isSlower: true as const };
      return {
        calls: at('calls'),
        failed: at('failed'),
        unanswered: at('unanswered'),
        clientErrors: at('clientErrors'),
        ...(at('calls') > 0 && latency),
      };
    });
    return {
      calls: this.total('calls', now),
      failed: this.total('failed', now),
      unanswered: this.total('unanswered', now),
      clientErrors: this.total('clientErrors', now),
      failingSince: since === undefined ? undefined : new Date(since),
      from: new Date(first * STEP_MS),
      stepMs: STEP_MS,
      steps,
    };
  }

  /** Goes by the last minute, or for a function that is seldom called by as long as its last few calls took to come. */
  private goesUnanswered(): boolean {
    let [calls, unanswered] = [0, 0];
    for (let age = 0; age < STEPS && (age < 2 || calls < FEWEST_UNANSWERED); age++) {
      calls += this.at(this.newest - age, 'calls');
      unanswered += this.at(this.newest - age, 'unanswered');
    }
    return unanswered >= FEWEST_UNANSWERED && unanswered > UNANSWERED_SHARE * calls;
  }

  private indexOf(step: number, field: Field): number {
    return (step % STEPS) * WIDTH + FIELDS[field];
  }

  private at(step: number, field: Field): number {
    const isKept = step <= this.newest && step > this.newest - STEPS;
    return isKept ? (this.numbers[this.indexOf(step, field)] ?? 0) : 0;
  }

  private grow(index: number, count: number): void {
    this.numbers[index] = (this.numbers[index] ?? 0) + count;
  }

  /** Returns the step to count in, which is never an earlier one, even if the clock is set back. */
  private advanceTo(step: number): number {
    if (step <= this.newest) return this.newest;
    for (let passed = Math.max(this.newest + 1, step - STEPS + 1); passed <= step; passed++)
      this.numbers.fill(0, this.indexOf(passed, 'calls'), this.indexOf(passed, 'calls') + WIDTH);
    this.numbers.fill(0, HISTOGRAM);
    return (this.newest = step);
  }

  private percentileBucket(rank: number): number {
    let seen = 0;
    return this.numbers.subarray(HISTOGRAM).findIndex((count) => (seen += count) >= rank);
  }
}
