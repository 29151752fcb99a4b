/**
 * Fission's embedded statestore. It cannot undo a lease, so a message is handed back as a copy. The copy's last
 * field, `copyOf`, keeps the id that the caller was given and the attempts made so far.
 */
import { z } from 'zod';
import { encodeJson, parseJson } from '../envelope.js';
import { bytes, EmbeddedClient, listOf, nanos } from './embedded-client.js';
import { EmbeddedEntries } from './embedded-entries.js';
import { ReadAhead } from './read-ahead.js';
import { functionKeyOf, namesIn, targetIn } from './rows.js';
import type {
  DeadLetter,
  EnqueueOptions,
  Entry,
  Leased,
  LeasedMessage,
  LeaseRequest,
  QueueStats,
  Store,
  StoredEntry,
  StreamEvent,
} from './store.js';

/** An append that names this sequence number succeeds whatever the stream's head is. */
const ANY_SEQ = -1;
/** The store sends each dead letter with its body, so a long page is read in parts. */
const DEAD_LETTERS_AT_ONCE = 4;

const message = z.object({ ID: z.string(), Body: bytes, Attempts: z.number() });
const REPLIES = {
  enqueue: z.object({ id: z.string() }),
  lease: z.object({ messages: listOf(message.extend({ Receipt: z.string() })) }),
  deadLetters: z.object({
    messages: listOf(message.extend({ Reason: z.string(), EnqueuedAt: z.string(), DiedAt: z.string() })),
  }),
  redrive: z.object({ redriven: z.number() }),
  purge: z.object({ purged: z.number() }),
  stats: z.object({
    visible: z.number(),
    leased: z.number(),
    dead: z.number(),
    oldestVisibleAgeNanos: z.number(),
  }),
  head: z.object({ head: z.number() }),
  read: z.object({
    events: listOf(z.object({ Seq: z.number(), Type: z.string(), Payload: bytes, At: z.string() })),
  }),
};

const COPY_OF = /"copyOf":\{"id":"([^"]+)","attempts":(\d+)\}\}$/;
const COPY_OF_BYTES = 200;

function originalOf(body: Buffer): { id: string; attempts: number } | undefined {
  const [, id, attempts] = COPY_OF.exec(body.subarray(-COPY_OF_BYTES).toString()) ?? [];
  return id ? { id, attempts: Number(attempts) } : undefined;
}

/** A receipt ends in the number of its message's leases. A redrive resets the attempts, but not that number. */
function isRedriven(receipt: string, attempts: number): boolean {
  return Number(Buffer.from(receipt, 'base64url').toString().split('\0')[1]) > attempts;
}

export class EmbeddedStore implements Store {
  private readonly client: EmbeddedClient;
  private readonly entries: EmbeddedEntries;
  /** By queue. */
  private readonly readAheads = new Map<string, ReadAhead>();

  constructor(url: URL, secret?: string) {
    this.client = new EmbeddedClient(url, secret);
    this.entries = new EmbeddedEntries(this.client);
  }

  enqueue(queue: string, body: Buffer, { nonce, dedupKey = nonce }: EnqueueOptions = {}): Promise<string> {
    return this.insert(
      queue,
      body,
      dedupKey,
      this.readAheads.get(queue)?.delayFor(functionKeyOf(body), body),
    );
  }

  lease(queue: string, request: LeaseRequest): Promise<Leased> {
    const readAhead =
      this.readAheads.get(queue) ??
      new ReadAhead({
        lease: (count, leaseMs) => this.leaseOldest(queue, count, leaseMs),
        handBack: (leased, delayMs) => this.handBack(queue, leased, delayMs),
      });
    this.readAheads.set(queue, readAhead);
    return readAhead.lease(request);
  }

  ack(receipt: string): Promise<boolean> {
    return this.client.tell('queue/ack', { receipt });
  }

  nack(receipt: string, delayMs: number): Promise<boolean> {
    return this.client.tell('queue/nack', { receipt, retryAfterNanos: nanos(delayMs) });
  }

  kill(receipt: string, reason: string): Promise<boolean> {
    return this.client.tell('queue/kill', { receipt, reason });
  }

  async handBack(queue: string, leased: LeasedMessage, delayMs: number): Promise<void> {
    // Once a lease has ended, the store queues the message again by itself. A copy would then be a second delivery.
    if (leased.leaseEnd <= Date.now()) return;
    const fields = parseJson(leased.body);
    const copyOf = { id: leased.id, attempts: leased.attempts - 1 };
    const copy = fields ? encodeJson({ ...fields, copyOf }) : leased.body;
    // With the receipt as its dedup key, a repeated hand-back makes no second copy.
    await this.insert(queue, copy, leased.receipt, delayMs);
    await this.client.tell('queue/ack', { receipt: leased.receipt });
  }

  async handBackAll(): Promise<void> {
    await Promise.all([...this.readAheads.values()].map((readAhead) => readAhead.handBackAll()));
  }

  discard(): Promise<boolean> {
    return Promise.resolve(false);
  }

  async stats(queue: string): Promise<QueueStats> {
    const { oldestVisibleAgeNanos, ...counts } = await this.client.ask(
      'queue/stats',
      { queue },
      REPLIES.stats,
    );
    return { ...counts, oldestVisibleMs: oldestVisibleAgeNanos / 1e6 };
  }

  async deadLetters(queue: string, after: string, limit: number): Promise<DeadLetter[]> {
    const letters: DeadLetter[] = [];
    while (letters.length < limit) {
      const count = Math.min(limit - letters.length, DEAD_LETTERS_AT_ONCE);
      const part = await this.readDeadLetters(queue, letters.at(-1)?.id ?? after, count);
      letters.push(...part.map(({ letter }) => letter));
      if (part.length < count) break;
    }
    return letters;
  }

  async deadLetter(queue: string, id: string): Promise<(DeadLetter & { body: Buffer }) | undefined> {
    // The store can only list dead letters. Ids are long and random, so this one is the first after its own prefix.
    const [found] = await this.readDeadLetters(queue, id.slice(0, -1), 1);
    return found?.letter.id === id ? { ...found.letter, body: found.body } : undefined;
  }

  async redrive(queue: string, ids: string[]): Promise<number> {
    return (await this.client.ask('queue/redrive', { queue, ids }, REPLIES.redrive)).redriven;
  }

  async purge(queue: string): Promise<number> {
    return (await this.client.ask('queue/purge', { queue }, REPLIES.purge)).purged;
  }

  async append(stream: string, type: string, payload: Buffer): Promise<void> {
    const events = [{ Type: type, Payload: payload.toString('base64') }];
    await this.client.ask('eventlog/append', { stream, expectedSeq: ANY_SEQ, events }, REPLIES.head);
  }

  async head(stream: string): Promise<number> {
    return (await this.client.ask('eventlog/head', { stream }, REPLIES.head)).head;
  }

  async read(stream: string, afterSeq: number, limit: number): Promise<StreamEvent[]> {
    const { events } = await this.client.ask(
      'eventlog/read',
      { stream, fromSeq: afterSeq, limit },
      REPLIES.read,
    );
    return events.map((one) => ({ seq: one.Seq, type: one.Type, payload: one.Payload, at: one.At }));
  }

  get(keys: string[]): Promise<Map<string, StoredEntry>> {
    return this.entries.get(keys);
  }

  put(key: string, entry: Entry, previous: StoredEntry | undefined): Promise<boolean> {
    return this.entries.put(key, entry, previous);
  }

  sweep(): Promise<number | undefined> {
    return this.entries.sweep();
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private async insert(queue: string, body: Buffer, dedupKey?: string, delayMs?: number): Promise<string> {
    const request = { queue, body: body.toString('base64'), dedupKey, delayNanos: delayMs && nanos(delayMs) };
    return (await this.client.ask('queue/enqueue', request, REPLIES.enqueue)).id;
  }

  private async leaseOldest(queue: string, count: number, leaseMs: number): Promise<LeasedMessage[]> {
    const request = { queue, n: count, leaseForNanos: nanos(leaseMs) };
    const leaseEnd = Date.now() + leaseMs;
    const { messages } = await this.client.ask('queue/lease', request, REPLIES.lease);
    return messages.map(({ ID, Receipt: receipt, Body: body, Attempts }) => {
      const original = originalOf(body);
      const attempts = Attempts + (original && !isRedriven(receipt, Attempts) ? original.attempts : 0);
      const ids = original ? { id: original.id, copyId: ID } : { id: ID };
      return { ...ids, functionKey: functionKeyOf(body), receipt, body, attempts, leaseEnd };
    });
  }

  private async readDeadLetters(
    queue: string,
    after: string,
    count: number,
  ): Promise<{ letter: DeadLetter; body: Buffer }[]> {
    const request = { queue, page: { Token: after, Limit: count } };
    const { messages } = await this.client.ask('queue/deadletters', request, REPLIES.deadLetters);
    return messages.map(({ ID: id, Body: body, Reason: reason, Attempts: attempts, EnqueuedAt, DiedAt }) => {
      const times = { enqueuedAt: EnqueuedAt, diedAt: DiedAt };
      return {
        letter: {
          id,
          ...namesIn(body),
          target: targetIn(body),
          reason,
          attempts,
          ...times,
          invocationId: originalOf(body)?.id,
        },
        body,
      };
    });
  }
}
