/**
 * The connections to PostgreSQL. They are made on first use, so the router can start while the server is away. When
 * one fails in a way that a failover would explain, all are discarded, and the next use looks for the primary afresh.
 */
import pg from 'pg';
import { messageOf } from '../../lib/errors.js';
import type { Logger } from '../../lib/logger.js';
import { Client, destroy, findPrimary, type ClientConfig } from './postgres-connect.js';
import type { Parameters } from './postgres-dsn.js';
import { buildIndexes, migrate } from './postgres-schema.js';

const MOST_CONNECTIONS = 8;
/** The server cancels a statement that takes longer, so nothing commits after we have given up on it. */
const STATEMENT_MS = 3000;
/** A server that has not even reported its own timeout by this much later is taken to be gone. */
const SILENCE_MS = 1000;
const INDEX_RETRY_MS = 60_000;

/** The error codes for a broken connection, a server that is shutting down, and one that has become read-only. */
const FAILOVER = /^(08|57P|25006)/;

export type Query = <Row extends pg.QueryResultRow>(
  text: string,
  values?: unknown[],
) => Promise<pg.QueryResult<Row>>;

export interface TransactionOptions {
  timeoutMs?: number;
  /** Further settings for this transaction alone, each as `name = value`. */
  settings?: string[];
  /** Set if the work sends all its statements at once. The COMMIT is then sent with them, which saves a round trip. */
  commitsAtOnce?: boolean;
}

/** The settings are local to the transaction, so they also work through a pooler such as PgBouncer. */
async function inTransaction<T>(
  pool: pg.Pool,
  work: (query: Query) => Promise<T>,
  { timeoutMs = STATEMENT_MS, settings = [], commitsAtOnce = false }: TransactionOptions = {},
): Promise<T> {
  const client = await pool.connect();
  const silence = setTimeout(() => destroy(client, 'the server does not answer'), timeoutMs + SILENCE_MS);
  const query: Query = (text, values) => {
    silence.refresh();
    return client.query(text, values);
  };
  // The second limit frees the rows that a router had locked when it lost its connection.
  const limits = [
    `statement_timeout = ${timeoutMs}`,
    `idle_in_transaction_session_timeout = ${2 * timeoutMs}`,
  ];
  // Our own statements guard against races, and a stricter default of the server would only make them fail.
  const begin = ['BEGIN ISOLATION LEVEL READ COMMITTED', ...limits, ...settings].join('; SET LOCAL ');
  // The statements that are sent at once leave in one packet, so the server wakes once for them.
  const { stream } = client.connection;
  stream.cork();
  process.nextTick(() => {
    stream.uncork();
  });
  try {
    // After a statement that has failed, the server takes a COMMIT as a ROLLBACK.
    const [, result] = await Promise.all([query(begin), work(query), commitsAtOnce && query('COMMIT')]);
    if (!commitsAtOnce) await query('COMMIT');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back.
    destroy(client, messageOf(error));
    client.release(true);
    throw error;
  } finally {
    clearTimeout(silence);
  }
}

export class PostgresPool {
  /** Whether the indexes of our own are known to exist. */
  hasIndexes = false;
  private opened: Promise<pg.Pool> | undefined;
  private indexRetry: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly parameters: Parameters,
    private readonly log: Logger,
  ) {}

  query<Row extends pg.QueryResultRow>(
    text: string,
    values: unknown[],
    options?: TransactionOptions,
  ): Promise<pg.QueryResult<Row>> {
    return this.transaction((query) => query<Row>(text, values), { ...options, commitsAtOnce: true });
  }

  async transaction<T>(work: (query: Query) => Promise<T>, options?: TransactionOptions): Promise<T> {
    if (this.isClosed) throw new Error('the router is shutting down');
    const opened = (this.opened ??= this.open());
    let pool: pg.Pool | undefined;
    try {
      pool = await opened;
      return await inTransaction(pool, work, options);
    } catch (error) {
      const isStatementAtFault =
        pool && error instanceof pg.DatabaseError && !FAILOVER.test(error.code ?? '');
      if (!isStatementAtFault && this.opened === opened) this.discardPool();
      throw error;
    }
  }

  close(): void {
    this.isClosed = true;
    this.discardPool();
  }

  /** This does not wait for the connections to end, which a silent one never would. */
  private discardPool(): void {
    clearTimeout(this.indexRetry);
    this.opened?.then((pool) => pool.end()).catch(() => undefined);
    this.opened = undefined;
  }

  private async open(): Promise<pg.Pool> {
    const config = await findPrimary(this.parameters);
    // A pipeline sends a transaction's first statement together with its BEGIN.
    const pool = new pg.Pool({
      ...config,
      Client,
      max: MOST_CONNECTIONS,
      pipeline: true,
      allowExitOnIdle: true,
    });
    pool.on('error', () => undefined);
    try {
      await inTransaction(pool, migrate);
    } catch (error) {
      void pool.end();
      throw error;
    }
    if (!this.hasIndexes) void this.index(config);
    return pool;
  }

  /** On a large table this takes a while, so it has a connection of its own, and nothing waits for it. */
  private async index(config: ClientConfig): Promise<void> {
    const client = new Client(config);
    let retryMs = 1000;
    try {
      await client.connect();
      (client as Client & { unref(): void }).unref();
      this.hasIndexes = await buildIndexes(client);
    } catch (error) {
      retryMs = INDEX_RETRY_MS;
      this.log.warn(
        { cause: messageOf(error) },
        'could not index the statestore, so a long backlog slows all calls',
      );
    }
    void client.end();
    clearTimeout(this.indexRetry);
    if (!this.hasIndexes && this.opened)
      this.indexRetry = setTimeout(() => void this.index(config), retryMs).unref();
  }
}
