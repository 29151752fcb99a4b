/** Fission's external statestore: tables in PostgreSQL, which Fission's components use at the same time. */
import type { Logger } from '../../lib/logger.js';
import { batched } from '../batching.js';
import { getEntries, putEntry, sweepEntries } from './postgres-entries.js';
import { leaseRows } from './postgres-lease.js';
import { PostgresPool, type TransactionOptions } from './postgres-pool.js';
import { millisecondsOf, nanosFromNow, nanosOf } from './postgres-schema.js';
import {
  functionKeyOf,
  messageIdOf,
  NAMES_BYTES,
  namesIn,
  parseReceipt,
  receiptOf,
  targetIn,
} from './rows.js';
import {
  LEASE_EXPIRED,
  MOST_ATTEMPTS,
  RETRIES_EXHAUSTED,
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

/** How often a lease first looks for leases that have run out. */
const EXPIRY_INTERVAL_MS = 1000;
/** No caller waits for an acknowledgement, so under load they may as well share a commit. */
const GATHER_ACKS_MS = 100;
/** For the statements that may read a whole queue. */
const SLOW: TransactionOptions = { timeoutMs: 30_000 };

/** `pg` gives a bigint as text. */
type Texts<Column extends string> = Record<Column, string>;
type NewRow = [id: string, queue: string, body: Buffer, dedupKey: string | null, expiry: bigint | null];

const timeOf = (nanos: string): string => new Date(millisecondsOf(nanos)).toISOString();

/** Several rows as one array for each column, for `unnest`. */
const columnsOf = (rows: readonly unknown[][]): unknown[][] =>
  (rows[0] ?? []).map((_, column) => rows.map((row) => row[column]));

/** A row with an expiry is born leased. An insert that is repeated stores nothing more, but renews that first lease. */
const INSERT = `
  INSERT INTO state_queue (id, queue, body, dedup_key, expiry, state, attempts, epoch, visible_at, enqueued_at)
  SELECT new.*, CASE leases WHEN 0 THEN 'queued' ELSE 'leased' END, leases, leases, $6::bigint, $6::bigint
  FROM unnest($1::text[], $2::text[], $3::bytea[], $4::text[], $5::bigint[]) new (id, queue, body, dedup_key, expiry),
    num_nonnulls(expiry) leases
  ON CONFLICT (id) DO UPDATE SET expiry = excluded.expiry
  WHERE excluded.state = 'leased' AND state_queue.state = 'leased' AND state_queue.epoch = 1`;

/** Fission counts the rows of finished calls in a metric, so they stay. Nothing reads their bodies. */
const ACKED = "state = 'acked', dedup_key = NULL, body = NULL";

const ACK = `
  UPDATE state_queue SET ${ACKED}
  FROM unnest($1::text[], $2::bigint[]) lease (id, epoch)
  WHERE state_queue.id = lease.id AND state_queue.epoch = lease.epoch AND state = 'leased'
  RETURNING lease.id, lease.epoch`;

/** Assignments for a row whose attempt has failed: it is queued again, or dead if that was its last. */
function afterFailure(visibleAt: string, reason: string, now: string): string {
  const either = (ifMore: string, ifLast: string): string =>
    `CASE WHEN attempts < ${MOST_ATTEMPTS} THEN ${ifMore} ELSE ${ifLast} END`;
  return `state = ${either("'queued'", "'dead'")}, visible_at = ${visibleAt}, dedup_key = ${either('dedup_key', 'NULL')},
    reason = ${either('reason', reason)}, died_at = ${either('died_at', now)}`;
}

const EXPIRE_LEASES = `
  UPDATE state_queue SET ${afterFailure('$2', '$3', '$2')}
  WHERE id = ANY (ARRAY(
    SELECT id FROM state_queue WHERE queue = $1 AND state = 'leased' AND expiry <= $2 FOR UPDATE SKIP LOCKED))`;

/** The statement names the states, so that it need not read the acknowledged rows, which are never deleted. */
const STATS = `
  SELECT count(*) FILTER (WHERE state = 'queued' AND visible_at <= $2) AS visible,
    count(*) FILTER (WHERE state = 'queued' AND visible_at > $2) AS delayed,
    count(*) FILTER (WHERE state = 'leased') AS leased,
    count(*) FILTER (WHERE state = 'dead') AS dead,
    $2 - coalesce(min(enqueued_at) FILTER (WHERE state = 'queued' AND visible_at <= $2), $2) AS age
  FROM state_queue WHERE queue = $1 AND state IN ('queued', 'leased', 'dead')`;

const selectDead = (body: string): string => `
  SELECT id, coalesce(${body}, '') AS body, coalesce(reason, '') AS reason, attempts, enqueued_at,
    coalesce(died_at, 0) AS died_at
  FROM state_queue WHERE queue = $1 AND state = 'dead'`;
const LIST_DEAD = `${selectDead(`substring(body FOR ${NAMES_BYTES})`)} AND id > $2 COLLATE "C" ORDER BY id COLLATE "C" LIMIT $3`;

type DeadRow = Texts<'id' | 'reason' | 'attempts' | 'enqueued_at' | 'died_at'> & { body: Buffer };

const deadLetterOf = ({ id, body, reason, attempts, enqueued_at, died_at }: DeadRow): DeadLetter => ({
  id,
  ...namesIn(body),
  target: targetIn(body),
  reason,
  attempts: Number(attempts),
  enqueuedAt: timeOf(enqueued_at),
  diedAt: timeOf(died_at),
});

const APPEND = `
  WITH moved AS (
    INSERT INTO state_streams (stream, head) VALUES ($1, 1)
    ON CONFLICT (stream) DO UPDATE SET head = state_streams.head + 1 RETURNING stream, head)
  INSERT INTO state_events (stream, seq, type, payload, at) SELECT stream, head, $2, $3, $4 FROM moved`;

export class PostgresStore implements Store {
  private readonly pool: PostgresPool;
  private leasesCheckedAt = -Infinity;

  // Under load, many calls share one statement and one commit.
  private readonly insert = batched(async (rows: readonly NewRow[]) => {
    await this.pool.query(INSERT, [...columnsOf(rows), nanosFromNow()]);
    return rows.map(([id]) => id);
  });
  readonly ack = batched(async (receipts: readonly string[]) => {
    const { rows } = await this.pool.query<Texts<'id' | 'epoch'>>(ACK, columnsOf(receipts.map(parseReceipt)));
    const acked = new Set(rows.map(({ id, epoch }) => receiptOf(id, epoch)));
    return receipts.map((receipt) => acked.has(receipt));
  }, GATHER_ACKS_MS);

  constructor(parameters: Record<string, string>, log: Logger) {
    this.pool = new PostgresPool(parameters, log);
  }

  enqueue(queue: string, body: Buffer, { nonce, dedupKey }: EnqueueOptions = {}): Promise<string> {
    const id = messageIdOf(queue, nonce);
    const row: NewRow = [id, queue, body, dedupKey ?? null, null];
    if (dedupKey === undefined) return this.insert(row);
    return this.pool.transaction(async (query) => {
      // No constraint keeps two replicas from inserting one key at the same moment.
      await query('SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))', [queue, dedupKey]);
      const { rows } = await query<Texts<'id'>>(
        "SELECT id FROM state_queue WHERE queue = $1 AND dedup_key = $2 AND state IN ('queued', 'leased')",
        [queue, dedupKey],
      );
      if (!rows[0]) await query(INSERT, [...columnsOf([row]), nanosFromNow()]);
      return rows[0]?.id ?? id;
    });
  }

  async enqueueLeased(queue: string, body: Buffer, nonce: string, leaseMs: number): Promise<LeasedMessage> {
    const leaseEnd = Date.now() + leaseMs;
    const id = await this.insert([messageIdOf(queue, nonce), queue, body, null, nanosOf(leaseEnd)]);
    return { id, functionKey: functionKeyOf(body), receipt: receiptOf(id, 1), body, attempts: 1, leaseEnd };
  }

  async lease(queue: string, request: LeaseRequest): Promise<Leased> {
    if (performance.now() - this.leasesCheckedAt >= EXPIRY_INTERVAL_MS) await this.expireLeases(queue);
    return { messages: await leaseRows(this.pool, queue, request) };
  }

  nack(receipt: string, delayMs: number): Promise<boolean> {
    const values = [nanosFromNow(delayMs), RETRIES_EXHAUSTED, nanosFromNow()];
    return this.settle(receipt, afterFailure('$3', '$4', '$5'), values);
  }

  kill(receipt: string, reason: string): Promise<boolean> {
    const assignments = "state = 'dead', reason = $3, died_at = $4, dedup_key = NULL";
    return this.settle(receipt, assignments, [reason, nanosFromNow()]);
  }

  async handBack(_queue: string, { receipt }: LeasedMessage, delayMs: number): Promise<void> {
    await this.settle(receipt, "state = 'queued', visible_at = $3, attempts = attempts - 1", [
      nanosFromNow(delayMs),
    ]);
  }

  async discard(queue: string, key: string): Promise<boolean> {
    // `|| ''` keeps the planner from using the index on the state, with which it would read the whole backlog.
    const text = `UPDATE state_queue SET ${ACKED}
      WHERE (id = $3 OR queue = $1 AND dedup_key = $2) AND state || '' = 'queued'`;
    return (await this.change(text, [queue, key, messageIdOf(queue, key)])) > 0;
  }

  async stats(queue: string): Promise<QueueStats> {
    type Row = Texts<'visible' | 'delayed' | 'leased' | 'dead' | 'age'>;
    const [row] = (await this.pool.query<Row>(STATS, [queue, nanosFromNow()], SLOW)).rows;
    return {
      visible: Number(row?.visible),
      delayed: Number(row?.delayed),
      leased: Number(row?.leased),
      dead: Number(row?.dead),
      oldestVisibleMs: Math.max(Number(row?.age) / 1e6, 0),
    };
  }

  async deadLetters(queue: string, after: string, limit: number): Promise<DeadLetter[]> {
    await this.expireLeases(queue);
    return (await this.pool.query<DeadRow>(LIST_DEAD, [queue, after, limit], SLOW)).rows.map(deadLetterOf);
  }

  async deadLetter(queue: string, id: string): Promise<(DeadLetter & { body: Buffer }) | undefined> {
    const [row] = (await this.pool.query<DeadRow>(`${selectDead('body')} AND id = $2`, [queue, id])).rows;
    return row && { ...deadLetterOf(row), body: row.body };
  }

  redrive(queue: string, ids: string[]): Promise<number> {
    return this.change(
      `UPDATE state_queue SET state = 'queued', visible_at = $3, attempts = 0, reason = NULL, died_at = NULL
       WHERE queue = $1 AND state = 'dead' AND id = ANY ($2)`,
      [queue, ids, nanosFromNow()],
      SLOW,
    );
  }

  purge(queue: string): Promise<number> {
    return this.change("DELETE FROM state_queue WHERE queue = $1 AND state = 'dead'", [queue], SLOW);
  }

  async append(stream: string, type: string, payload: Buffer): Promise<void> {
    await this.pool.query(APPEND, [stream, type, payload, nanosFromNow()]);
  }

  async head(stream: string): Promise<number> {
    const { rows } = await this.pool.query<Texts<'head'>>(
      'SELECT head FROM state_streams WHERE stream = $1',
      [stream],
    );
    return Number(rows[0]?.head ?? 0);
  }

  async read(stream: string, afterSeq: number, limit: number): Promise<StreamEvent[]> {
    const { rows } = await this.pool.query<Texts<'seq' | 'type' | 'at'> & { payload: Buffer }>(
      `SELECT seq, type, coalesce(payload, '') AS payload, at FROM state_events
       WHERE stream = $1 AND seq > $2 ORDER BY seq LIMIT $3`,
      [stream, afterSeq, limit],
    );
    return rows.map(({ seq, type, payload, at }) => ({ seq: Number(seq), type, payload, at: timeOf(at) }));
  }

  get(keys: string[]): Promise<Map<string, StoredEntry>> {
    return getEntries(this.pool, keys);
  }

  put(key: string, entry: Entry, previous: StoredEntry | undefined): Promise<boolean> {
    return putEntry(this.pool, key, entry, previous);
  }

  sweep(): Promise<number | undefined> {
    return sweepEntries(this.pool);
  }

  close(): Promise<void> {
    this.pool.close();
    return Promise.resolve();
  }

  private async expireLeases(queue: string): Promise<void> {
    await this.pool.query(EXPIRE_LEASES, [queue, nanosFromNow(), LEASE_EXPIRED]);
    this.leasesCheckedAt = performance.now();
  }

  /** The assignments' own values begin at `$3`. */
  private async settle(receipt: string, assignments: string, values: unknown[]): Promise<boolean> {
    const text = `UPDATE state_queue SET ${assignments} WHERE id = $1 AND epoch = $2 AND state = 'leased'`;
    return (await this.change(text, [...parseReceipt(receipt), ...values])) > 0;
  }

  private async change(text: string, values: unknown[], options?: TransactionOptions): Promise<number> {
    return (await this.pool.query(text, values, options)).rowCount ?? 0;
  }
}
