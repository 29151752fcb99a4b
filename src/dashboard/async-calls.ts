/** The queue of async calls, and its dead letters. */
import { isUtf8 } from 'node:buffer';
import { unescape } from 'node:querystring';
import { decodeEnvelope, QUEUE, type Envelope } from '../async/envelope.js';
import { readLastAnswers } from '../async/last-answer.js';
import type { DeadLetter, QueueStats, Store } from '../async/store/store.js';
import { messageOf, UserError } from '../lib/errors.js';
import { compareText } from '../routing/precedence.js';
import { shownHeaders, shownTarget } from './credentials.js';
import type { Inputs } from './inputs.js';
import { firstOf, hasTermOrStatus, isStatus, pageOf } from './listing.js';
import { inTime, type Probe } from './probe.js';
import type { Section } from './server.js';

const AT_ONCE = 500;
const MOST_INDEXED = 50_000;
/** A count can stay the same while dead letters come and go, so the index is also renewed at this age. */
const RENEW_MS = 10_000;
/** The store is left alone for this many times as long as the last reading took. */
const REST_FACTOR = 10;
const FORGET_MS = 60_000;
/** How long a reader waits for a new index before it is given the last one. */
const WAIT_MS = 500;
/** Each last answer is an entry of its own in the store, so a search for a status reads only this many, the newest. */
const MOST_SEARCHED_BY_STATUS = 500;
const MOST_BODY_BYTES = 64 * 1024;

const unanswered = (cause: string): string => `The statestore does not answer: ${cause}`;
const fromStore = <T>(work: Promise<T>): Promise<T> =>
  inTime(work).catch((error: unknown) => Promise.reject(new UserError(unanswered(messageOf(error)))));

/** Fission's stores list dead letters only by their random ids. So all are read, without bodies, while somebody looks. */
class DeadLetterIndex {
  private known: { letters: DeadLetter[]; count: number; at: number; restMs: number } | undefined;
  private reading: Promise<void> | undefined;
  private failure: Error | undefined;
  private forgetting: NodeJS.Timeout | undefined;

  constructor(private readonly store: Store) {}

  /** `count` is how many the store has now. Returns undefined until the first reading is done. */
  async letters(count: number): Promise<DeadLetter[] | undefined> {
    if (count === 0) return [];
    clearTimeout(this.forgetting);
    this.forgetting = setTimeout(() => (this.known = undefined), FORGET_MS).unref();
    const { known } = this;
    const age = performance.now() - (known?.at ?? 0);
    if (!known || (age > known.restMs && (count !== known.count || age > RENEW_MS)))
      this.reading ??= this.read(count).finally(() => (this.reading = undefined));
    if (this.reading) await Promise.race([this.reading, new Promise((go) => setTimeout(go, WAIT_MS))]);
    if (this.failure) throw this.failure;
    return this.known?.letters;
  }

  private async read(count: number): Promise<void> {
    const [began, letters] = [performance.now(), [] as DeadLetter[]];
    try {
      for (let isWhole = false; !isWhole && letters.length < MOST_INDEXED;) {
        const part = await this.store.deadLetters(QUEUE, letters.at(-1)?.id ?? '', AT_ONCE);
        letters.push(...part.map((one) => ({ ...one, target: one.target && shownTarget(one.target) })));
        isWhole = part.length < AT_ONCE;
      }
      const at = performance.now();
      [this.known, this.failure] = [{ letters, count, at, restMs: (at - began) * REST_FACTOR }, undefined];
    } catch (error) {
      this.failure = error as Error;
    }
  }
}

const newestFirst = (a: DeadLetter, b: DeadLetter): number =>
  Date.parse(b.diedAt) - Date.parse(a.diedAt) || compareText(a.id, b.id);

/** The statuses of the letters' last answers. Each is read once for each index. */
class LastStatuses {
  private readonly known = new WeakMap<DeadLetter, number | undefined>();

  constructor(private readonly store: Store) {}

  of(letter: DeadLetter): number | undefined {
    return this.known.get(letter);
  }

  async read(letters: DeadLetter[]): Promise<void> {
    const unread = letters.filter((letter) => this.of(letter) === undefined);
    if (unread.length === 0) return;
    const answers = await readLastAnswers(
      this.store,
      unread.map(({ id }) => id),
    );
    for (const letter of unread) this.known.set(letter, answers.get(letter.id)?.status);
  }
}

export function asyncCalls(store: Store, queue: Probe<QueueStats>): Section {
  const [index, statuses] = [new DeadLetterIndex(store), new LastStatuses(store)];
  return async (query) => {
    const { value: stats, failure } = await queue.fresh();
    if (!stats) return { trouble: unanswered(failure) };
    const letters = await fromStore(index.letters(stats.dead));
    const isByStatus = query.get('q')?.split(/\s+/).some(isStatus) ?? false;
    if (letters && isByStatus)
      await fromStore(statuses.read(await firstOf(letters, MOST_SEARCHED_BY_STATUS, newestFirst)));
    const page = await pageOf(query, {
      items: letters ?? [],
      words: (letter) => [
        letter.id,
        letter.invocationId,
        `${letter.namespace ?? ''}/${letter.function ?? ''}`,
        letter.reason,
        letter.target,
        letter.target?.includes('%') && unescape(letter.target),
        statuses.of(letter)?.toString(),
      ],
      has: hasTermOrStatus,
      compare: newestFirst,
      view: (letter) => letter,
    });
    await fromStore(statuses.read(page.items));
    return {
      ...stats,
      ...page,
      items: page.items.map((letter) => ({ ...letter, lastStatus: statuses.of(letter) })),
      searchedByStatus:
        isByStatus && stats.dead > MOST_SEARCHED_BY_STATUS ? MOST_SEARCHED_BY_STATUS : undefined,
      isReading: !letters,
      unlisted: letters && letters.length >= MOST_INDEXED ? stats.dead - letters.length : 0,
    };
  };
}

/** Has the fields in which a record's view has its body. */
function bodyView(base64: string | null | undefined, isCut: boolean, isShown: boolean): object {
  const whole = Buffer.from(base64 ?? '', 'base64');
  const bytes = whole.subarray(0, MOST_BODY_BYTES);
  const bodyCut = isCut || bytes.length < whole.length;
  // A cut may go through the last character.
  const isText = [0, 1, 2, 3].some(
    (less) => (less === 0 || bodyCut) && isUtf8(bytes.subarray(0, bytes.length - less)),
  );
  const bodyEncoding = isText ? 'utf8' : 'base64';
  return {
    bodyBytes: bytes.length,
    bodyCut,
    ...(isShown && { body: bytes.toString(bodyEncoding), bodyEncoding }),
  };
}

function requestView({ method, path, query, headers, body }: Envelope, { records }: Inputs): object {
  return {
    method,
    target: shownTarget((path ?? '/') + (query ? `?${query}` : '')),
    headers: shownHeaders(headers ?? {}, records.secretHeaders),
    ...bodyView(body, false, records.showsBodies),
  };
}

/** Reads `id`. */
export function deadLetter(store: Store, inputs: Inputs): Section {
  return async (query) => {
    const id = query.get('id') ?? '';
    const found = /^[!-~]{1,256}$/.test(id) && (await fromStore(store.deadLetter(QUEUE, id)));
    if (!found) return {};
    const { body, ...letter } = found;
    const [envelope, answer] = [
      decodeEnvelope(body),
      (await fromStore(readLastAnswers(store, [id]))).get(id),
    ];
    return {
      letter: { ...letter, target: undefined },
      request: envelope && requestView(envelope, inputs),
      answer: answer && {
        status: answer.status,
        cause: answer.cause,
        contentType: answer.contentType,
        ...bodyView(answer.body, answer.isCut ?? false, inputs.records.showsBodies),
      },
      canRedrive: inputs.isDev,
    };
  };
}

/** Reads `id`, and queues that dead letter again. */
export function redrive(calls: NonNullable<Inputs['asyncCalls']>): Section {
  return async (query) => {
    const count = await fromStore(calls.redrive([query.get('id') ?? '']));
    if (count === 0)
      throw new UserError('There is no such dead letter. It may have been sent again already.');
    return { count };
  };
}
