/** What the router needs of Fission's statestore: queues, streams for topics, and entries for the results of calls. */

/** A store leases a message this often at most, whatever the function's policy says. */
export const MOST_ATTEMPTS = 3;
export const RETRIES_EXHAUSTED = 'retries exhausted';
export const LEASE_EXPIRED = 'retries exhausted (lease expired)';

/** Fission divides its key-value table by these three names. No function's own state can have this owner. */
export const ENTRY_SCOPE = { namespace: 'fission-envoy', owner: 'router/async', keyspace: 'calls' } as const;

/** The store has refused to take more. Unlike other failures, this one is not worth a retry. */
export class StoreFull extends Error {}

/** For `catch`: gives this value if the store is full, and passes any other error on. */
export const ifFull =
  <T>(value: T) =>
  (error: unknown): T => {
    if (error instanceof StoreFull) return value;
    throw error;
  };

export interface LeasedMessage {
  /** The id that `enqueue` returned. */
  id: string;
  /** Set if the message is a copy, which the store knows by this other id. */
  copyId?: string;
  /** The function that it is for, as `namespace/name`. */
  functionKey: string;
  /** Identifies this lease, for the calls that settle the message. */
  receipt: string;
  body: Buffer;
  /** The leases that count as attempts, including this one. */
  attempts: number;
  /** When the lease ends, in Unix milliseconds. */
  leaseEnd: number;
}

/** How much to lease for a function. The last message may exceed `bytes`, so that even a large one can be leased. */
export interface Quota {
  functionKey: string;
  count: number;
  bytes: number;
}

export interface LeaseRequest {
  leaseMs: number;
  /** Decides what to lease. It is given the functions that have messages due, the one that has waited longest first. */
  plan(functionKeys: string[]): Quota[];
}

export interface Leased {
  messages: LeasedMessage[];
  /** Whether further functions may have messages due, which another lease would find. */
  hasMore?: boolean;
}

/** A dead letter without its body. */
export interface DeadLetter {
  id: string;
  namespace?: string;
  function?: string;
  topic?: string;
  /** The start of the call's path and query. */
  target?: string;
  reason: string;
  attempts: number;
  /** Both times are in RFC 3339. */
  enqueuedAt: string;
  diedAt: string;
  /** The id that the caller was given, if this message is a copy with another. */
  invocationId?: string;
}

export interface QueueStats {
  visible: number;
  /** Those that wait for a retry. The embedded store does not tell. */
  delayed?: number;
  leased: number;
  dead: number;
  oldestVisibleMs: number;
}

export interface StreamEvent {
  seq: number;
  type: string;
  payload: Buffer;
  at: string;
}

export interface EnqueueOptions {
  /** 32 hex digits that are new for each message. An enqueue that is repeated with them stores no second message. */
  nonce?: string;
  /** If a queued or leased message has this key, its id is returned and nothing is stored. */
  dedupKey?: string;
}

/** A value in the key-value part of a store. */
export interface Entry {
  value: Buffer;
  /** In Unix milliseconds. From then on the entry cannot be read, and `sweep` deletes it. */
  expiresAt: number;
}

export interface StoredEntry extends Entry {
  /** Starts at 1, and grows with each write. */
  version: number;
}

/** The methods that take a receipt return false if that lease is over. */
export interface Store {
  enqueue(queue: string, body: Buffer, options?: EnqueueOptions): Promise<string>;
  /** Stores a message that is already leased to the caller. Only PostgreSQL has this, where a lease is costly. */
  enqueueLeased?(queue: string, body: Buffer, nonce: string, leaseMs: number): Promise<LeasedMessage>;
  lease(queue: string, request: LeaseRequest): Promise<Leased>;
  /** These three settle a message, in Fission's terms: as done, for another attempt, or as a dead letter. */
  ack(receipt: string): Promise<boolean>;
  nack(receipt: string, delayMs: number): Promise<boolean>;
  kill(receipt: string, reason: string): Promise<boolean>;
  /** Undoes a lease, so that it does not count as an attempt. */
  handBack(queue: string, message: LeasedMessage, delayMs: number): Promise<void>;
  /** Hands back the messages that the store has leased in advance. Only the embedded store has any. */
  handBackAll?(): Promise<void>;
  /** Removes the queued message that has this nonce or dedup key. The embedded store cannot, and returns false. */
  discard(queue: string, key: string): Promise<boolean>;
  stats(queue: string): Promise<QueueStats>;

  /** Lists dead letters in the order of their ids, from the first one above `after`. */
  deadLetters(queue: string, after: string, limit: number): Promise<DeadLetter[]>;
  deadLetter(queue: string, id: string): Promise<(DeadLetter & { body: Buffer }) | undefined>;
  redrive(queue: string, ids: string[]): Promise<number>;
  purge(queue: string): Promise<number>;

  append(stream: string, type: string, payload: Buffer): Promise<void>;
  head(stream: string): Promise<number>;
  read(stream: string, afterSeq: number, limit: number): Promise<StreamEvent[]>;
  /** Deletes the events up to and including this one. Only `dev` consumes topics, so only the memory store has it. */
  trim?(stream: string, upToSeq: number): Promise<void>;

  /** Reads with one connection at most, however many keys there are. */
  get(keys: string[]): Promise<Map<string, StoredEntry>>;
  /** Writes only if the key still has the entry `previous`, or still has none. Returns whether it did. */
  put(key: string, entry: Entry, previous: StoredEntry | undefined): Promise<boolean>;
  /** Deletes some expired entries, which Fission's stores would keep for good. Returns when the next one expires. */
  sweep(): Promise<number | undefined>;

  close(): Promise<void>;
}

export type StoreSettings =
  | { driver: 'memory' }
  | { driver: 'client'; url: URL; secret?: string }
  /** The parameters have libpq's names. */
  | { driver: 'postgres'; parameters: Record<string, string> };
