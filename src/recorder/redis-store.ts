/**
 * Records in Redis, under the keys that Fission's recorder of 2018 used, and in two indexes: see
 * docs/reference/recorder.md.
 */
import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Redis, type ChainableCommander } from 'ioredis';
import { isRecordId, OWN_KEY_PREFIX } from '../fission/record-keys.js';
import { messageOf, UserError } from '../lib/errors.js';
import type { Logger } from '../lib/logger.js';
import {
  isAbout,
  matches,
  type NewRecord,
  type Query,
  type RecordStore,
  type RequestRecord,
  type Subject,
} from './record.js';
import { describeOutage } from './redis-outage.js';
import { fromHash, toHash } from './stored-form.js';

const BY_TIME = `${OWN_KEY_PREFIX}by-time`;
const BY_EXPIRY = `${OWN_KEY_PREFIX}by-expiry`;

const PAGE = 500;
const SWEEP_MS = 1000;
const SILENCE_MS = 5000;

/**
 * What both indexes store for a record. It lets a search filter without reading the record, and it tells the sweep
 * which lists hold a record that has expired.
 */
interface Indexed extends Subject {
  lists: string[];
}

function indexed({ record, lists }: NewRecord): string {
  const { id, namespace, trigger, recorders } = record;
  return JSON.stringify({ id, namespace, trigger, function: record.function, recorders, lists });
}

async function errorsOf(commands: ChainableCommander): Promise<Error[]> {
  return ((await commands.exec()) ?? []).flatMap(([error]) => error ?? []);
}

/** Node sends no SNI unless told to, and hosted Redis routes by it. SNI allows no IP address or final dot. */
function tlsOptions({ hostname }: URL): ConnectionOptions {
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  return isIP(host) ? {} : { servername: host };
}

export class RedisStore implements RecordStore {
  private readonly redis: Redis;
  private sweeper?: NodeJS.Timeout;
  private lastTrouble = '';
  private connectionError?: Error;

  constructor(
    private readonly url: URL,
    private readonly log: Logger,
  ) {
    // The client's offline queue is off, since it could be neither bounded nor counted.
    this.redis = new Redis(url.href, {
      ...(url.protocol === 'rediss:' && { tls: tlsOptions(url) }),
      lazyConnect: true,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      connectTimeout: SILENCE_MS,
      socketTimeout: SILENCE_MS,
      retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
    });
  }

  /** For a command: connects once, or says why it cannot. */
  async connect(): Promise<void> {
    let cause: unknown;
    this.redis.on('error', (error) => (cause ??= error));
    await this.redis.connect().catch((error: unknown) => (cause ??= error));
    if (!cause) return;
    this.close();
    throw new UserError(`Cannot use Redis at ${this.url.host}: ${messageOf(cause)}`);
  }

  /** For a router: keeps connecting, and takes expired records off the lists. */
  maintain(): void {
    this.redis.on('error', (error) => this.warn(error, 'Cannot reach Redis; records wait, or are dropped'));
    this.redis.on('error', (error) => (this.connectionError = error));
    this.redis.on('ready', () => {
      this.connectionError = undefined;
      this.lastTrouble = '';
      this.log.info({ address: this.url.host }, 'Connected to Redis');
    });
    this.redis.connect().catch(() => undefined);
    this.sweeper = setTimeout(() => {
      this.sweep()
        .catch((error: unknown) => this.warn(error, "Cannot take expired records off Redis's lists"))
        .finally(() => this.sweeper?.refresh());
    }, SWEEP_MS).unref();
  }

  outage(): string | undefined {
    return this.redis.status === 'ready' ? undefined : describeOutage(this.url.host, this.connectionError);
  }

  async available(): Promise<void> {
    if (this.redis.status !== 'ready') await new Promise((resolve) => this.redis.once('ready', resolve));
  }

  /** In one transaction, so that no record is left without its expiry. */
  async save(records: NewRecord[]): Promise<void> {
    const commands = this.redis.multi();
    for (const entry of records) {
      const { record, lists, retentionMs } = entry;
      const member = indexed(entry);
      commands.hset(record.id, toHash(record)).pexpire(record.id, retentionMs);
      commands.zadd(BY_TIME, record.time, member).zadd(BY_EXPIRY, Date.now() + retentionMs, member);
      for (const list of lists) commands.lpush(list, record.id);
    }
    const [error] = await errorsOf(commands);
    if (error) this.warn(error, "Records are stored, but a Recorder's spec.name is a key of another kind");
  }

  async list(query: Query): Promise<RequestRecord[]> {
    const { from = '-inf', to = '+inf', limit } = query;
    const found = new Map<string, RequestRecord>();
    for (let offset = 0; found.size < limit; offset += PAGE) {
      const members = await this.redis.zrevrangebyscore(BY_TIME, to, from, 'LIMIT', offset, PAGE);
      const ids = members
        .map((member) => JSON.parse(member) as Indexed)
        .filter((subject) => isAbout(subject, query))
        .map(({ id }) => id);
      while (ids.length > 0 && found.size < limit)
        for (const record of await this.readable(ids.splice(0, limit - found.size)))
          found.set(record.id, record);
      if (members.length < PAGE) break;
    }
    return [...found.values()];
  }

  /** The records that Fission wrote, newest first. They are in no index, so this scans the database. */
  async listOld(
    { recorder, ...query }: Query,
    keep: (record: RequestRecord) => boolean = () => true,
  ): Promise<RequestRecord[]> {
    let found: RequestRecord[] = [];
    for await (const keys of recorder === undefined ? this.scan() : this.pagesOf(recorder)) {
      const ids = keys.filter((key) => isRecordId(key) && !found.some(({ id }) => id === key));
      const areOurs = await Promise.all(ids.map((id) => this.redis.hexists(id, 'Recorders').catch(() => 0)));
      const old = await this.readable(ids.filter((_, at) => !areOurs[at]));
      found = [...found, ...old.filter((record) => matches(record, query) && keep(record))]
        .sort((a, b) => b.time - a.time)
        .slice(0, query.limit);
    }
    return found;
  }

  async get(id: string): Promise<RequestRecord | undefined> {
    try {
      const hash = await this.redis.hgetallBuffer(id);
      return Object.keys(hash).length > 0 ? fromHash(id, hash) : undefined;
    } catch (error) {
      throw new UserError(`Cannot read the record ${id}: ${messageOf(error)}`);
    }
  }

  close(): void {
    clearTimeout(this.sweeper);
    this.sweeper = undefined;
    this.redis.disconnect();
  }

  /** Reads these records and skips any that is damaged, so that it does not hide the others. */
  private async readable(ids: string[]): Promise<RequestRecord[]> {
    const skip = (error: unknown): undefined => {
      if (this.redis.status !== 'ready') throw error;
      this.warn(error, 'Skipped a record');
    };
    const records = await Promise.all(ids.map((id) => this.get(id).catch(skip)));
    return records.filter((record) => record !== undefined);
  }

  private scan(): AsyncIterable<string[]> {
    return this.redis.scanStream({ match: 'REQ*', count: PAGE });
  }

  private async *pagesOf(list: string): AsyncIterable<string[]> {
    const length = (await this.redis.type(list)) === 'list' ? await this.redis.llen(list) : 0;
    // Pages are counted from the list's oldest end, because new records shift the positions at the other.
    for (let done = 0; done < length; done += PAGE)
      yield await this.redis.lrange(list, -done - PAGE, -done - 1);
  }

  /**
   * Removes expired ids one by one, since Recorders with different retentions can share a list.
   * Several routers may safely sweep at the same time.
   */
  private async sweep(): Promise<void> {
    while (this.redis.status === 'ready') {
      const members = await this.redis.zrangebyscore(BY_EXPIRY, '-inf', Date.now(), 'LIMIT', 0, PAGE);
      if (members.length === 0) return;
      const commands = this.redis.multi().zrem(BY_TIME, members).zrem(BY_EXPIRY, members);
      for (const { id, lists } of members.map((member) => JSON.parse(member) as Indexed))
        for (const list of lists) commands.lrem(list, -1, id);
      await commands.exec();
    }
  }

  private warn(error: unknown, message: string): void {
    const cause = messageOf(error);
    if (cause !== this.lastTrouble) this.log.warn({ address: this.url.host, cause }, message);
    this.lastTrouble = cause;
  }
}
