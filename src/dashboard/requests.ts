/** The latest requests, for `tail` and the page. A reader asks again and again for those after its cursor. */
import { randomUUID } from 'node:crypto';
import { FEED_RATES } from '../contract/limits.js';
import { WATCH_MS, type EndedRequest } from '../control-plane/request-feed.js';
import type { Key } from '../fission/objects.js';
import { UserError } from '../lib/errors.js';
import type { Inputs } from './inputs.js';
import type { Section } from './server.js';

/** Enough for a reader who asks once a second. */
const MOST_KEPT = FEED_RATES.filtered;
const FILTERS = ['function', 'trigger', 'status'];
/** Each letter that is typed into a filter on the page begins a watch. */
const MOST_WATCHES = 32;

export interface RequestsReply {
  /** Oldest first. */
  items: EndedRequest[];
  cursor: string;
  /** Whether requests came too fast for Envoy to tell of them all. */
  isSampled: boolean;
  /** Whether requests since `after` may be missing, because the reader was away for too long or the router restarted. */
  hasGap: boolean;
  /** With `watch`: whether every Envoy has begun to tell of all requests. */
  isWatching: boolean;
  /** A sentence, if a filter names a function or trigger that does not exist. */
  unknown?: string;
}

/** Reads a list such as `404,5xx`. */
export function statusTest(text: string): (status: number) => boolean {
  const patterns = text.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (!patterns.every((pattern) => /^[1-5](\d\d|xx)$/.test(pattern)))
    throw new UserError('A status must be such as 404 or 5xx. Put commas between several.');
  return (status) =>
    patterns.length === 0 || patterns.some((pattern) => String(status).startsWith(pattern.replace('xx', '')));
}

/** A name without a namespace stands for that name in any. */
const isNamed = (key: Key | undefined, name: string | null): boolean =>
  !name || key === name || (key?.endsWith(`/${name}`) ?? false);

type Filter = (request: EndedRequest) => boolean;

const isError = ({ status, reason }: EndedRequest): boolean => status >= 400 || reason !== undefined;

function filterOf(query: URLSearchParams): Filter {
  const [fn, trigger] = [query.get('function'), query.get('trigger')];
  const hasStatus = statusTest(query.get('status') ?? '');
  const wantsAll = !query.has('errors');
  return (request) =>
    (wantsAll || isError(request)) &&
    hasStatus(request.status) &&
    isNamed(request.function, fn) &&
    isNamed(request.trigger, trigger);
}

function unknownName(query: URLSearchParams, { state, plane }: Inputs): string | undefined {
  const [fn, trigger] = [query.get('function'), query.get('trigger')];
  if (!state.hasRead) return undefined;
  if (fn && ![...state.functions.keys()].some((key) => isNamed(key, fn)))
    return `There is no function ${fn}.`;
  if (trigger && ![...plane.table.verdicts()].some((verdict) => isNamed(verdict.trigger.key, trigger)))
    return `There is no trigger ${trigger}.`;
  return undefined;
}

/** What readers with the same filters want kept. It lapses when none of them has asked for a while. */
interface Watch {
  /** Tells it from an earlier one with the same filters, in this process or the one before a restart. */
  id: string;
  filter: Filter;
  lapse: NodeJS.Timeout;
}

/** Keeps errors, and what a watcher's filters let through. Other requests cannot push those out. */
export class RecentRequests {
  /** Oldest first. */
  private readonly kept: EndedRequest[] = [];
  private readonly watches = new Map<string, Watch>();
  /** Tells this process's cursors from those of the one before a restart. */
  private readonly epoch = randomUUID();
  /** How many have ever been kept. */
  private count = 0;

  constructor(private readonly inputs: Inputs) {
    inputs.plane.requests.on('request', (request) => this.keep(request));
  }

  /** Reads `after`, `limit`, `watch`, and the filters `function`, `trigger`, `status` and `errors`. */
  readonly section: Section = (query): RequestsReply => {
    const [filter, limit] = [filterOf(query), Number(query.get('limit') ?? MOST_KEPT)];
    if (!Number.isInteger(limit) || limit < 0) throw new UserError('limit must be a whole number.');
    const feed = this.inputs.plane.requests;
    const filters = FILTERS.map((name) => query.get(name) ?? '');
    const watchId = query.has('watch')
      ? this.watch(JSON.stringify([filters, query.has('errors')]), filter)
      : '';
    const rate = filters.some(Boolean) ? FEED_RATES.filtered : FEED_RATES.watched;

    const [epoch, number, lastWatchId] = query.get('after')?.split('.') ?? [];
    const unread = this.count - ((epoch === this.epoch && Number(number)) || 0);
    const wanted = this.kept.slice(Math.max(this.kept.length - unread, 0)).filter(filter);
    const isUnbroken = epoch === this.epoch && lastWatchId === watchId && unread <= this.kept.length;
    return {
      items: wanted.slice(Math.max(wanted.length - limit, 0)),
      cursor: [this.epoch, this.count, watchId].join('.'),
      isWatching: query.has('watch') && feed.watch(rate),
      isSampled: feed.isSampled,
      hasGap: epoch !== undefined && !isUnbroken,
      unknown: epoch === undefined ? unknownName(query, this.inputs) : undefined,
    };
  };

  /** Begins or renews a watch, and returns its id. */
  private watch(name: string, filter: Filter): string {
    const id = this.watches.get(name)?.id ?? randomUUID();
    this.forget(name);
    this.watches.set(name, { id, filter, lapse: setTimeout(() => this.forget(name), WATCH_MS).unref() });
    const [oldest = ''] = this.watches.keys();
    if (this.watches.size > MOST_WATCHES) this.forget(oldest);
    return id;
  }

  private forget(name: string): void {
    clearTimeout(this.watches.get(name)?.lapse);
    this.watches.delete(name);
  }

  private keep(request: EndedRequest): void {
    if (!isError(request) && ![...this.watches.values()].some(({ filter }) => filter(request))) return;
    this.count++;
    if (this.kept.push(request) > MOST_KEPT) this.kept.shift();
  }
}
