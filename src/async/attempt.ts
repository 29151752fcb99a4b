/**
 * Makes one attempt at a call, and writes the outcome to its record, its destination and the store. A write that fails
 * is repeated while the lease lasts. The message is settled last, so that a crash does not lose the call.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { backOffMs } from '../lib/back-off.js';
import type { Context } from './context.js';
import { notify, type Condition } from './destinations.js';
import { QUEUE, type Envelope } from './envelope.js';
import { jobOf, type Answer, type Job } from './job.js';
import { hasFailedWithMessage, type CallRecord } from './results/call-record.js';
import { keepLastAnswer } from './last-answer.js';
import type { Progress } from './results/records.js';
import type { Outcome, Sender } from './sender.js';
import { retryUntil } from './store/retry.js';
import { RETRIES_EXHAUSTED, type LeasedMessage } from './store/store.js';

type Failure = Exclude<Condition, 'Success'>;

const REASONS: Record<Failure, string> = {
  Http4xx: 'http_4xx',
  RetriesExhausted: RETRIES_EXHAUSTED,
  EventAgeExceeded: 'expired',
};

/** A call that was not delivered waits for up to a quarter of its age, but no longer than its `backoffCap`. */
const HAND_BACK = { shortestMs: 250, partOfAge: 1 / 4 };
/**
 * After a hand-back, the function's next call waits for up to this long. Otherwise a function that cannot start would
 * have its whole backlog leased and handed back at full speed.
 */
const LONGEST_SLOT_PAUSE_MS = 2000;

const isSuccess = (status: number): boolean => status >= 200 && status < 300;
const isPermanent = (status: number): boolean =>
  status >= 400 && status < 500 && status !== 408 && status !== 429;
const answerIn = (outcome?: Outcome): Answer | undefined =>
  outcome?.kind === 'answered' ? outcome.answer : undefined;

function conditionLabel(answer?: Answer): string {
  if (!answer) return 'transport_error';
  if (answer.status >= 500) return '5xx';
  if (answer.status >= 400) return '4xx';
  return isSuccess(answer.status) ? '2xx' : 'other';
}

/** `Retry-After` holds seconds or a date. Anything else counts as no delay. */
function retryAfterMs(text = ''): number {
  if (/^\d+$/.test(text)) return Number(text) * 1000;
  const date = text.endsWith('GMT') ? Date.parse(text) : NaN;
  return Number.isNaN(date) ? 0 : date - Date.now();
}

/** Writes to the call's record, if it has one. Returns false if the store stayed away until the lease ended. */
async function updateRecord(
  { records }: Context,
  job: Job,
  progress: Progress,
  answer?: Answer,
): Promise<boolean> {
  const key = job.envelope.keepResult?.key;
  if (!key) return true;
  return (
    (await retryUntil(job.leaseEnd, () => records.advance(key, progress, answer).then(() => true))) ?? false
  );
}

async function ack({ store }: Context, job: Job): Promise<void> {
  await retryUntil(job.leaseEnd, () => store.ack(job.receipt));
}

/** Makes a message a dead letter. Returns false if its lease had ended. */
async function kill(
  context: Context,
  message: LeasedMessage,
  reason: string,
  details?: object,
): Promise<boolean> {
  let tries = 0;
  // An earlier try may have succeeded although its reply was lost. The store then refuses the repeat.
  const isDead = await retryUntil(message.leaseEnd, async () => {
    const isRepeat = tries++ > 0;
    return (await context.store.kill(message.receipt, reason)) || (isRepeat && Date.now() < message.leaseEnd);
  });
  if (!isDead) return false;
  context.counters.deadLetters.inc({ reason });
  const { id, functionKey } = message;
  context.log.warn({ id, function: functionKey, reason, ...details }, 'an async call became a dead letter');
  return true;
}

/** `onFailure` is told last, so that it can already find the dead letter. */
async function deadLetterAndNotify(
  context: Context,
  job: Job,
  failure: Failure,
  outcome?: Outcome,
): Promise<void> {
  const answer = answerIn(outcome);
  const details = { status: answer?.status, cause: outcome?.kind === 'failed' ? outcome.cause : undefined };
  // The answer only helps a reader, so the call dies even if it cannot be kept.
  if (outcome) await keepLastAnswer(context.store, job.id, outcome).catch(() => undefined);
  if (await kill(context, job, REASONS[failure], details)) await notify(context, job, failure, answer);
}

async function fail(context: Context, job: Job, failure: Failure, outcome?: Outcome): Promise<void> {
  const progress = {
    state: 'failed',
    reason: REASONS[failure],
    attempts: job.attempts,
    messageId: job.id,
  } as const;
  if (await updateRecord(context, job, progress, answerIn(outcome)))
    await deadLetterAndNotify(context, job, failure, outcome);
}

/** Fails a call that is too old. Its present lease has not reached the function, and so is no attempt. */
function expire(context: Context, job: Job): Promise<void> {
  return fail(context, { ...job, attempts: job.attempts - 1 }, 'EventAgeExceeded');
}

/** The destination is told before the message is settled, so that a crash repeats the result and does not lose it. */
async function notifyAndAck(context: Context, job: Job, answer: Answer): Promise<void> {
  await notify(context, job, 'Success', answer);
  await ack(context, job);
}

async function succeed(context: Context, job: Job, answer: Answer): Promise<void> {
  if (await updateRecord(context, job, { state: 'succeeded' }, answer))
    await notifyAndAck(context, job, answer);
}

async function retry(context: Context, job: Job, outcome: Outcome): Promise<void> {
  const { policy } = job;
  const answer = answerIn(outcome);
  const backOff = {
    firstMs: policy.backoffBaseMs,
    longestMs: policy.backoffCapMs,
    jitter: Number(policy.jitter),
  };
  const delayMs = Math.max(backOffMs(backOff, job.attempts - 1), retryAfterMs(answer?.retryAfter));
  if (Date.now() + delayMs > policy.expiresAt) return fail(context, job, 'EventAgeExceeded', outcome);
  await updateRecord(context, job, { state: 'queued', nextAttemptAt: Date.now() + delayMs }, answer);
  if (!(await retryUntil(job.leaseEnd, () => context.store.nack(job.receipt, delayMs)))) return;
  context.counters.retries.inc();
  context.onQueued(job.functionKey, delayMs);
}

async function settle(context: Context, job: Job, outcome: Outcome): Promise<void> {
  const answer = answerIn(outcome);
  context.counters.deliveries.inc({ condition: conditionLabel(answer) });
  if (answer && isSuccess(answer.status)) return succeed(context, job, answer);
  if (answer && isPermanent(answer.status)) return fail(context, job, 'Http4xx', outcome);
  if (job.attempts >= job.policy.maxAttempts) return fail(context, job, 'RetriesExhausted', outcome);
  return retry(context, job, outcome);
}

/** Returns a call to the queue without spending an attempt. */
async function handBack(context: Context, job: Job, cause: string, draining: AbortSignal): Promise<void> {
  const { envelope, policy, functionKey } = job;
  if (Date.now() > policy.expiresAt) return expire(context, job);
  const byAgeMs = (Date.now() - Date.parse(envelope.enqueueTime)) * HAND_BACK.partOfAge;
  const longestMs = Math.min(byAgeMs, policy.backoffCapMs, policy.expiresAt - Date.now());
  const delayMs = draining.aborted ? 0 : Math.max(longestMs * (1 - Math.random() / 2), HAND_BACK.shortestMs);
  context.counters.handBacks.inc();
  context.logHandBack({ id: job.id, function: functionKey, cause });
  await updateRecord(context, job, {
    state: 'queued',
    attempts: job.attempts - 1,
    nextAttemptAt: Date.now() + delayMs,
  });
  await retryUntil(job.leaseEnd, () => context.store.handBack(QUEUE, job, delayMs));
  context.onQueued(functionKey, delayMs);
  await sleep(Math.min(delayMs, LONGEST_SLOT_PAUSE_MS));
}

/** Settles the message of a call that has ended already: it was cancelled, or a router crashed before settling it. */
async function settleEnded(context: Context, job: Job, key: string, ended: CallRecord): Promise<void> {
  if (hasFailedWithMessage(ended, job.id)) {
    const failure = (Object.keys(REASONS) as Failure[]).find((one) => REASONS[one] === ended.reason);
    return deadLetterAndNotify(context, { ...job, attempts: ended.attempts }, failure ?? 'RetriesExhausted');
  }
  if (ended.state === 'succeeded') {
    const answer = await retryUntil(job.leaseEnd, () => context.records.answerOf(key, ended));
    return answer && notifyAndAck(context, job, answer);
  }
  await ack(context, job);
  if (ended.state === 'cancelled') await retryUntil(job.leaseEnd, () => context.records.forgetMessage(key));
}

/** `freeSlot` is called as soon as the function has answered, so that its next call need not wait for the store. */
export async function runAttempt(
  context: Context,
  sender: Sender,
  message: LeasedMessage,
  freeSlot: () => void,
  envelope?: Envelope,
): Promise<void> {
  const job = jobOf(message, envelope);
  if (!job) {
    await kill(context, message, 'undecodable_envelope');
    return;
  }
  const key = job.envelope.keepResult?.key;
  if (key) {
    const start = await retryUntil(job.leaseEnd, () => context.records.start(key, job));
    if (!start) return;
    if (start.ended) return settleEnded(context, job, key, start.ended);
  }
  if (Date.now() > job.policy.expiresAt) return expire(context, job);
  const outcome = await sender.deliver(job);
  if (outcome.kind === 'undelivered') return handBack(context, job, outcome.cause, sender.draining);
  freeSlot();
  return settle(context, job, outcome);
}
