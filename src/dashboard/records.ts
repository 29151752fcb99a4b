/** The recorder's part of the API. `fission-envoy records` reads it too, when there is no Redis. */
import { unescape } from 'node:querystring';
import { isRecordId } from '../fission/record-keys.js';
import { UserError } from '../lib/errors.js';
import { MemoryStore } from '../recorder/memory-store.js';
import { FILTERS, matches, type Query, type RecordStore, type RequestRecord } from '../recorder/record.js';
import { redact } from '../recorder/redaction.js';
import { summaryOf, viewOf } from '../recorder/views.js';
import type { Inputs } from './inputs.js';
import { hasTermOrStatus, searchOf } from './listing.js';
import { stepThrough, type Step } from './record-search.js';
import type { Section } from './server.js';

const RECENT = 20;
const MOST_LISTED = 1000;

type Records = Inputs['records'];

function queryOf(parameters: URLSearchParams): Query {
  const number = (name: string): number | undefined => {
    const text = parameters.get(name);
    if (text !== null && !/^-?\d{1,16}$/.test(text)) throw new UserError(`${name} must be a whole number.`);
    return text === null ? undefined : Number(text);
  };
  const limit = Math.max(0, Math.min(number('limit') ?? RECENT, MOST_LISTED));
  const query: Query = { from: number('from'), to: number('to'), limit };
  for (const filter of FILTERS) query[filter] = parameters.get(filter) ?? undefined;
  return query;
}

/** Only what the page may show, or a search would give the rest away letter by letter. */
function wordsOf(record: RequestRecord, { secretHeaders, showsBodies }: Records): (string | false)[] {
  const { id, method, authority, target, namespace, trigger, status, backend, recorders } = record;
  const body = showsBodies ? record.body.toString() : '';
  const words = [
    ...[
      id,
      method,
      authority + target,
      `${namespace}/${trigger} to ${record.function}`,
      String(status),
      backend,
    ],
    ...recorders.map((name) => `${namespace}/${name}`),
    summaryOf(record).replayed && 'replay',
    record.bodyCut && 'body cut',
    ...Object.entries(redact(record, secretHeaders).headers).map(([name, value]) => `${name}: ${value}`),
    body,
  ];
  // A query or a form has a@b.c as a%40b.c.
  return [...words, ...[target, body].map((text) => text.includes('%') && unescape(text))];
}

async function find(store: RecordStore, parameters: URLSearchParams, records: Records): Promise<Step> {
  const query = queryOf(parameters);
  const id = parameters.get('q')?.trim() ?? '';
  if (isRecordId(id)) {
    const record = await store.get(id);
    return { records: record && matches(record, query) ? [record] : [] };
  }
  const search = searchOf(parameters, hasTermOrStatus);
  const keep = search && ((record: RequestRecord) => search(wordsOf(record, records)));
  return stepThrough(store, query, parameters.get('cursor') ?? undefined, keep);
}

const kindOf = (store: RecordStore): string => (store instanceof MemoryStore ? 'memory' : 'redis');

/** Throws the error again if the store is not the cause. */
function troubleOf(store: RecordStore, error: unknown): string {
  const outage = store.outage?.();
  if (outage) return `${outage} New records wait for it while there is room.`;
  if (error instanceof Error && error.name === 'ReplyError')
    return `Redis refuses to give records: ${error.message}`;
  throw error;
}

export function records({ records }: Inputs): Section {
  const { store, counts } = records;
  return async (parameters) => {
    if (!store || !counts) return { items: [], store: 'none' };
    const facts = { store: kindOf(store), dropped: counts.bufferFull + counts.storeFailed };
    try {
      const { records: found, next } = await find(store, parameters, records);
      return { items: found.map(summaryOf), next, ...facts };
    } catch (error) {
      return { items: [], ...facts, trouble: troubleOf(store, error) };
    }
  };
}

export function record({ records: { store, secretHeaders, showsBodies }, settings }: Inputs): Section {
  return async (parameters) => {
    if (!store) throw new UserError('This router keeps no records.');
    const id = parameters.get('id') ?? '';
    // Any other key in Redis is none of the page's business.
    const stored = isRecordId(id)
      ? await store.get(id).catch((error: unknown) => Promise.reject(new UserError(troubleOf(store, error))))
      : undefined;
    if (!stored) return { store: kindOf(store) };
    // Fission stored its records with its credentials.
    const shown = redact(stored, secretHeaders);
    const view = showsBodies ? viewOf(shown) : { ...summaryOf(shown), headers: shown.headers };
    return { record: view, store: kindOf(store), routerPort: settings.addresses.public.port };
  };
}
