/**
 * Leases calls and runs their attempts. It leases for each function only what that function can start now, so a
 * backlog stays in the store and holds up no other function.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { runAttempt } from './attempt.js';
import type { Context } from './context.js';
import { encodeJson, QUEUE, type Envelope } from './envelope.js';
import { FairBudget } from './fair-budget.js';
import { Sender } from './sender.js';
import { Sleeper } from './sleeper.js';
import { retryUntil } from './store/retry.js';
import type { EnqueueOptions, LeasedMessage, Quota } from './store/store.js';

/**
 * The memory that all functions share for their leased calls. A function with no call running may always start one,
 * until twice this much is in use.
 */
const BUDGET_BYTES = 32 * 2 ** 20;
/** The memory that a call takes besides its message. */
const OVERHEAD_BYTES = 4096;
/** Each function may exceed its quota of bytes by one message, so this bounds the size of a lease. */
const MOST_FUNCTIONS_PER_LEASE = 32;
/** How often to look for calls that another router has queued. A call queued here wakes the loop at once. */
const POLL_MS = 500;
/** The pause after a lease that has emptied the queue. Without it, under load, each call would need its own lease. */
const GATHER_MS = 10;
/** The pause after a lease that has failed. */
const STORE_PAUSE_MS = 500;
/** How long the store gets at the very end, to take back the calls that are still running. */
const HAND_BACK_MS = 3000;

export type NewCall = EnqueueOptions & { nonce: string };

export class Consumer {
  /** By function: how many of its calls are being delivered. */
  private readonly running = new Map<string, number>();
  private readonly budget = new FairBudget(BUDGET_BYTES);
  /** Each call's work, from its lease until it is settled. */
  private readonly tasks = new Set<Promise<unknown>>();
  private readonly sleeper = new Sleeper();
  private readonly draining = new AbortController();
  private readonly sender: Sender;
  /** While calls are left in the store for lack of room, the end of any call wakes the loop. */
  private hasCallsWaitingForRoom = false;
  /** The functions that may have calls due in the store. A new call of theirs must not overtake those. */
  private backlogged = new Set<string>();
  private leasing: Promise<void> | undefined;

  constructor(private readonly context: Context) {
    this.sender = new Sender(context, this.draining.signal);
  }

  start(): void {
    this.leasing ??= this.keepLeasing();
  }

  /**
   * Stores a new call and returns its id, or undefined if the store stays away until the deadline. A call that can
   * start at once is leased by the same write, if the store can do that.
   */
  async enqueue(
    functionKey: string,
    envelope: Envelope,
    options: NewCall,
    deadline: number,
  ): Promise<string | undefined> {
    const { store, settings } = this.context;
    const body = encodeJson(envelope);
    const enqueueLeased = store.enqueueLeased?.bind(store);
    if (enqueueLeased && !options.dedupKey && this.canStartNow(functionKey, body)) {
      const storing = retryUntil(deadline, () => enqueueLeased(QUEUE, body, options.nonce, settings.leaseMs));
      this.begin(functionKey, body, storing, envelope);
      return (await storing)?.id;
    }
    const id = await retryUntil(deadline, () => store.enqueue(QUEUE, body, options));
    this.expect(functionKey);
    return id;
  }

  /** Has the loop lease again when a call that has just been queued is due. */
  expect(functionKey?: string, delayMs = 0): void {
    // A call with a long delay needs no timer of its own. A poll will find it soon enough.
    if (delayMs > 20 * POLL_MS) return;
    if (delayMs > 0) setTimeout(() => this.expect(functionKey), delayMs + 2).unref();
    else if (functionKey === undefined || this.freeSlots(functionKey) > 0) this.sleeper.wake();
    else this.hasCallsWaitingForRoom = true;
  }

  /** Leases no more. Resolves once every call that was leased is settled, or back in the store. */
  async drain(): Promise<void> {
    this.draining.abort();
    this.sleeper.wake();
    await this.leasing;
    await Promise.all([this.context.store.handBackAll?.(), ...this.tasks]);
  }

  /** Breaks off the deliveries that are still running, which hands their calls back. */
  async close(): Promise<void> {
    await this.sender.close();
    await Promise.race([this.drain(), sleep(HAND_BACK_MS, undefined, { ref: false })]);
  }

  private async keepLeasing(): Promise<void> {
    while (!this.draining.signal.aborted) await this.lease().catch(() => sleep(STORE_PAUSE_MS));
  }

  /** Leases once, and then waits until another lease is worth its cost. */
  private async lease(): Promise<void> {
    const { store, settings } = this.context;
    let quotas: Quota[] = [];
    const plan = (functionKeys: string[]): Quota[] => (quotas = this.plan(functionKeys));
    const { messages, hasMore } = await store.lease(QUEUE, { leaseMs: settings.leaseMs, plan });
    for (const message of messages) this.begin(message.functionKey, message.body, Promise.resolve(message));
    if (hasMore) return;
    if (messages.length === 0) return this.sleeper.sleep(POLL_MS);
    const leasedFor = (key: string): number =>
      messages.filter(({ functionKey }) => functionKey === key).length;
    // A function that has got less than its quota has no more calls due, unless the bytes were what ran out.
    const emptied = quotas.filter(({ functionKey, count }) => leasedFor(functionKey) < count);
    for (const { functionKey } of emptied) this.backlogged.delete(functionKey);
    if (emptied.length === quotas.length) await sleep(GATHER_MS);
  }

  /** Gives a quota to each function that has room, and first to those with the fewest calls running. */
  private plan(functionKeys: string[]): Quota[] {
    const withRoom = functionKeys.filter((key) => this.freeSlots(key) > 0);
    this.backlogged = new Set(functionKeys);
    this.hasCallsWaitingForRoom = withRoom.length < functionKeys.length;
    const chosen = withRoom
      .sort((a, b) => this.runningOf(a) - this.runningOf(b))
      .slice(0, MOST_FUNCTIONS_PER_LEASE);
    return chosen.map((functionKey) => ({
      functionKey,
      count: this.freeSlots(functionKey),
      bytes: this.budget.roomFor(functionKey) / chosen.length,
    }));
  }

  private canStartNow(functionKey: string, body: Buffer): boolean {
    const isDelivering = this.leasing !== undefined && !this.draining.signal.aborted;
    const hasRoom = this.freeSlots(functionKey) > 0 && body.length <= this.budget.roomFor(functionKey);
    return isDelivering && hasRoom && !this.backlogged.has(functionKey);
  }

  private runningOf(functionKey: string): number {
    return this.running.get(functionKey) ?? 0;
  }

  private addRunning(functionKey: string, change: number): void {
    const count = this.runningOf(functionKey) + change;
    if (count > 0) this.running.set(functionKey, count);
    else this.running.delete(functionKey);
  }

  /** How many more calls the function may start. Any beyond its pods' capacity would only wait in the router's queue. */
  private freeSlots(functionKey: string): number {
    const [namespace = '', name = ''] = functionKey.split('/');
    const fn = this.context.findFunction(namespace, name);
    const capacity = fn?.executorType === 'poolmgr' ? fn.concurrency * fn.requestsPerPod : Infinity;
    const running = this.runningOf(functionKey);
    const guaranteed = running === 0 && this.budget.used < 2 * BUDGET_BYTES ? 1 : 0;
    const allowedByMemory = Math.max(
      Math.floor(this.budget.roomFor(functionKey) / OVERHEAD_BYTES),
      guaranteed,
    );
    return Math.min(Math.min(this.context.settings.concurrency, capacity) - running, allowedByMemory);
  }

  /** Takes a slot and memory at once, and makes the attempt when the message has been leased. */
  private begin(
    functionKey: string,
    body: Buffer,
    leased: Promise<LeasedMessage | undefined>,
    envelope?: Envelope,
  ): void {
    const bytes = body.length + OVERHEAD_BYTES;
    this.budget.take(functionKey, bytes);
    this.addRunning(functionKey, 1);
    let hasSlot = true;
    const freeSlot = (): void => {
      if (hasSlot) this.addRunning(functionKey, -1);
      hasSlot = false;
      if (this.hasCallsWaitingForRoom) this.sleeper.wake();
    };
    const task = leased
      .then((message) => message && runAttempt(this.context, this.sender, message, freeSlot, envelope))
      .catch((error: unknown) => this.context.log.error({ err: error }, 'could not handle an async call'))
      .finally(() => {
        this.tasks.delete(task);
        this.budget.giveBack(functionKey, bytes);
        freeSlot();
      });
    this.tasks.add(task);
  }
}
