/** A store that ends with the process, for `dev`. */
import { FairBudget } from '../fair-budget.js';
import {
  functionKeyOf,
  messageIdOf,
  namesIn,
  parseReceipt,
  receiptOf,
  takeWithinQuota,
  targetIn,
} from './rows.js';
import {
  LEASE_EXPIRED,
  MOST_ATTEMPTS,
  RETRIES_EXHAUSTED,
  StoreFull,
  type DeadLetter,
  type EnqueueOptions,
  type Entry,
  type Leased,
  type LeasedMessage,
  type LeaseRequest,
  type QueueStats,
  type Store,
  type StoredEntry,
  type StreamEvent,
} from './store.js';

const MOST_MIB = 128;
/** The memory that a row, an event or an entry takes besides its own bytes. */
const OVERHEAD_BYTES = 512;
/** All entries have one share of the memory, as each function and each topic has. */
const ENTRIES = 'entries';

interface Row {
  id: string;
  queue: string;
  functionKey: string;
  body: Buffer;
  state: 'due' | 'delayed' | 'leased' | 'dead';
  enqueuedAt: number;
  /** When it entered its state. */
  since: number;
  /** Ends a delay or a lease. */
  timer?: NodeJS.Timeout;
  attempts: number;
  epoch: number;
  dedupKey?: string;
  reason: string;
}

const sizeOf = ({ length }: Buffer): number => length + OVERHEAD_BYTES;

const deadLetterOf = ({ id, body, reason, attempts, enqueuedAt, since }: Row): DeadLetter => ({
  id,
  ...namesIn(body),
  target: targetIn(body),
  reason,
  attempts,
  enqueuedAt: new Date(enqueuedAt).toISOString(),
  diedAt: new Date(since).toISOString(),
});

/* eslint-disable @typescript-eslint/require-await -- A failure must reject, as with the other stores. */
export class MemoryStore implements Store {
  /** By id. An acknowledged row is deleted. */
  private readonly rows = new Map<string, Row>();
  /** The due rows by queue and then by function, oldest first. */
  private readonly due = new Map<string, Map<string, Set<Row>>>();
  /** The rows that are not dead, by their queue and dedup key. */
  private readonly byDedupKey = new Map<string, Row>();
  private readonly streams = new Map<string, { head: number; events: StreamEvent[] }>();
  private readonly entries = new Map<string, StoredEntry>();
  private readonly memory = new FairBudget(MOST_MIB * 2 ** 20);

  async enqueue(queue: string, body: Buffer, options: EnqueueOptions = {}): Promise<string> {
    const id = messageIdOf(queue, options.nonce);
    const dedupKey = options.dedupKey && `${queue} ${options.dedupKey}`;
    const same = this.rows.get(id) ?? this.byDedupKey.get(dedupKey ?? '');
    if (same) return same.id;
    const functionKey = functionKeyOf(body);
    const now = Date.now();
    this.reserve(functionKey, body);
    const initial = { state: 'delayed', attempts: 0, epoch: 0, reason: '' } as const;
    const row: Row = { ...initial, id, queue, functionKey, body, dedupKey, enqueuedAt: now, since: now };
    this.rows.set(id, row);
    if (dedupKey) this.byDedupKey.set(dedupKey, row);
    this.requeue(row, 0);
    return id;
  }

  async lease(queue: string, request: LeaseRequest): Promise<Leased> {
    const due = this.dueIn(queue);
    const waitingSince = (functionKey: string): number =>
      due.get(functionKey)?.values().next().value?.since ?? 0;
    const quotas = request.plan([...due.keys()].sort((a, b) => waitingSince(a) - waitingSince(b)));
    const rows = quotas.flatMap((quota) => takeWithinQuota(due.get(quota.functionKey) ?? [], quota));
    const messages = rows.map((row): LeasedMessage => {
      this.move(row, 'leased');
      row.timer = setTimeout(() => this.retry(row, 0, LEASE_EXPIRED), request.leaseMs).unref();
      const { id, functionKey, body } = row;
      const receipt = receiptOf(id, ++row.epoch);
      const leaseEnd = row.since + request.leaseMs;
      return { id, functionKey, receipt, body, attempts: ++row.attempts, leaseEnd };
    });
    return { messages };
  }

  async ack(receipt: string): Promise<boolean> {
    return this.settle(receipt, (row) => this.delete(row));
  }

  async nack(receipt: string, delayMs: number): Promise<boolean> {
    return this.settle(receipt, (row) => this.retry(row, delayMs, RETRIES_EXHAUSTED));
  }

  async kill(receipt: string, reason: string): Promise<boolean> {
    return this.settle(receipt, (row) => this.markDead(row, reason));
  }

  async handBack(_queue: string, { receipt }: LeasedMessage, delayMs: number): Promise<void> {
    this.settle(receipt, (row) => {
      row.attempts--;
      this.requeue(row, delayMs);
    });
  }

  async discard(queue: string, key: string): Promise<boolean> {
    const row = this.rows.get(messageIdOf(queue, key)) ?? this.byDedupKey.get(`${queue} ${key}`);
    if (row?.state !== 'due' && row?.state !== 'delayed') return false;
    this.delete(row);
    return true;
  }

  async stats(queue: string): Promise<QueueStats> {
    const due = this.rowsOf(queue, 'due');
    return {
      visible: due.length,
      delayed: this.rowsOf(queue, 'delayed').length,
      leased: this.rowsOf(queue, 'leased').length,
      dead: this.rowsOf(queue, 'dead').length,
      oldestVisibleMs: due[0] ? Date.now() - due[0].enqueuedAt : 0,
    };
  }

  async deadLetters(queue: string, after: string, limit: number): Promise<DeadLetter[]> {
    return this.rowsOf(queue, 'dead')
      .filter(({ id }) => id > after)
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .slice(0, limit)
      .map(deadLetterOf);
  }

  async deadLetter(queue: string, id: string): Promise<(DeadLetter & { body: Buffer }) | undefined> {
    const row = this.rows.get(id);
    return row?.queue === queue && row.state === 'dead'
      ? { ...deadLetterOf(row), body: row.body }
      : undefined;
  }

  async redrive(queue: string, ids: string[]): Promise<number> {
    const wanted = new Set(ids);
    const rows = this.rowsOf(queue, 'dead').filter(({ id }) => wanted.has(id));
    for (const row of rows) this.requeue(Object.assign(row, { attempts: 0 }), 0);
    return rows.length;
  }

  async purge(queue: string): Promise<number> {
    const rows = this.rowsOf(queue, 'dead');
    for (const row of rows) this.delete(row);
    return rows.length;
  }

  async append(stream: string, type: string, payload: Buffer): Promise<void> {
    this.reserve(stream, payload);
    const log = this.streams.get(stream) ?? { head: 0, events: [] };
    log.events.push({ seq: ++log.head, type, payload, at: new Date().toISOString() });
    this.streams.set(stream, log);
  }

  async head(stream: string): Promise<number> {
    return this.streams.get(stream)?.head ?? 0;
  }

  async read(stream: string, afterSeq: number, limit: number): Promise<StreamEvent[]> {
    return (this.streams.get(stream)?.events ?? []).filter(({ seq }) => seq > afterSeq).slice(0, limit);
  }

  async trim(stream: string, upToSeq: number): Promise<void> {
    const events = this.streams.get(stream)?.events ?? [];
    const trimmed = events.splice(0, events.findLastIndex(({ seq }) => seq <= upToSeq) + 1);
    for (const { payload } of trimmed) this.memory.giveBack(stream, sizeOf(payload));
  }

  async get(keys: string[]): Promise<Map<string, StoredEntry>> {
    const found = new Map<string, StoredEntry>();
    for (const key of keys) {
      const entry = this.liveEntry(key);
      if (entry) found.set(key, entry);
    }
    return found;
  }

  async put(key: string, entry: Entry, previous: StoredEntry | undefined): Promise<boolean> {
    if (this.liveEntry(key)?.version !== previous?.version) return false;
    // A call that is under way must be able to record its end, so only a new entry can be refused.
    if (previous) this.memory.take(ENTRIES, sizeOf(entry.value));
    else this.reserve(ENTRIES, entry.value);
    this.deleteEntry(key);
    this.entries.set(key, { ...entry, version: (previous?.version ?? 0) + 1 });
    return true;
  }

  async sweep(): Promise<number | undefined> {
    let next: number | undefined;
    for (const [key, { expiresAt }] of this.entries) {
      if (expiresAt <= Date.now()) this.deleteEntry(key);
      else next = Math.min(next ?? Infinity, expiresAt);
    }
    return next;
  }

  async close(): Promise<void> {
    for (const row of this.rows.values()) this.delete(row);
  }

  private liveEntry(key: string): StoredEntry | undefined {
    const entry = this.entries.get(key);
    return entry && entry.expiresAt > Date.now() ? entry : undefined;
  }

  private deleteEntry(key: string): void {
    const entry = this.entries.get(key);
    if (entry) this.memory.giveBack(ENTRIES, sizeOf(entry.value));
    this.entries.delete(key);
  }

  private reserve(owner: string, bytes: Buffer): void {
    if (!this.memory.tryTake(owner, sizeOf(bytes)))
      throw new StoreFull(`the share of ${owner} in the ${MOST_MIB} MiB of the memory store is full`);
  }

  private dueIn(queue: string): Map<string, Set<Row>> {
    const due = this.due.get(queue) ?? new Map<string, Set<Row>>();
    this.due.set(queue, due);
    return due;
  }

  private rowsOf(queue: string, state: Row['state']): Row[] {
    return [...this.rows.values()].filter((row) => row.queue === queue && row.state === state);
  }

  private settle(receipt: string, change: (row: Row) => void): boolean {
    const [id, epoch] = parseReceipt(receipt);
    const row = this.rows.get(id);
    if (row?.state !== 'leased' || row.epoch !== Number(epoch)) return false;
    change(row);
    return true;
  }

  /** Every change of state goes through here, which keeps `due` and the row's timer in step with it. */
  private move(row: Row, state: Row['state']): void {
    clearTimeout(row.timer);
    Object.assign(row, { state, since: Date.now(), timer: undefined });
    const due = this.dueIn(row.queue);
    const rows = due.get(row.functionKey) ?? new Set();
    if (state === 'due') rows.add(row);
    else rows.delete(row);
    if (rows.size > 0) due.set(row.functionKey, rows);
    else due.delete(row.functionKey);
  }

  private requeue(row: Row, delayMs: number): void {
    this.move(row, delayMs > 0 ? 'delayed' : 'due');
    if (delayMs > 0) row.timer = setTimeout(() => this.move(row, 'due'), delayMs).unref();
  }

  private retry(row: Row, delayMs: number, reasonIfLast: string): void {
    if (row.attempts < MOST_ATTEMPTS) this.requeue(row, delayMs);
    else this.markDead(row, reasonIfLast);
  }

  private markDead(row: Row, reason: string): void {
    this.move(row, 'dead');
    this.byDedupKey.delete(row.dedupKey ?? '');
    Object.assign(row, { reason, dedupKey: undefined });
  }

  private delete(row: Row): void {
    this.markDead(row, '');
    this.rows.delete(row.id);
    this.memory.giveBack(row.functionKey, sizeOf(row.body));
  }
}
