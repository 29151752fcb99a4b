/** The matching rules once more, in TypeScript. They tell what Envoy will do with a request, and why. */
import { RE2JS } from 're2js';
import { LONGEST_TEMPLATE_PATH } from '../../contract/limits.js';
import { describeTarget, ROUTER_METHODS } from '../entries.js';
import { keptSegments, loosePath, looseRegex } from '../loose-path.js';
import type { Entry, Target } from '../model.js';
import { preflightAlternatives } from '../preflight.js';
import { parameterHeader } from '../template.js';
import { capture, fits, pathMiss, type PathMiss } from './path-match.js';
import { forMatching, textOf } from './path-text.js';
import { resemblance, type Resemblance } from './resemblance.js';

export interface Request {
  method: string;
  host: string;
  /** As sent, with the query. */
  path: string;
  /** Only `X-Fission-Preview` and the headers of a CORS preflight matter. Names may be in any letter case. */
  headers?: Record<string, string>;
}

export type Outcome =
  /** `parameters` are by header name. */
  | { kind: 'function'; entry: Entry; upstreamPath: string; parameters: Record<string, string> }
  | { kind: 'router'; entry: Entry }
  | { kind: 'preflight'; entry: Entry; status: 204 | 403 }
  | { kind: 'refused'; status: 400 | 404 | 405 | 414; message: string };

export interface NearMiss {
  entry: Entry;
  cause: 'method' | 'host' | 'outranked' | PathMiss['cause'] | Resemblance['cause'];
  message: string;
}

export interface Explanation {
  outcome: Outcome;
  /** In order of precedence, one for each trigger at most. */
  nearMisses: NearMiss[];
}

/** A request in the form in which it is matched. */
interface Subject {
  method: string;
  host: string;
  rawPath: string;
  /** With its `?`, or empty. */
  query: string;
  path: string;
  decoded: boolean;
  preflight: { origin: string; method: string } | undefined;
}

/** Undefined if an escape is malformed. */
function subjectOf(request: Request, useEncodedPath: boolean): Subject | undefined {
  const [rawPath = ''] = request.path.split('?', 1);
  if (/%(?![\da-f]{2})/i.test(rawPath)) return undefined;
  const method = request.method.toUpperCase();
  const headers = new Map(
    Object.entries(request.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const origin = headers.get('origin');
  const asked = headers.get('access-control-request-method');
  return {
    method,
    host: request.host.toLowerCase().replace(/^.*@|\.?(?::[^@]*)?$/g, ''),
    rawPath,
    query: request.path.slice(rawPath.length),
    path: forMatching(rawPath, useEncodedPath),
    decoded: !useEncodedPath,
    preflight: method === 'OPTIONS' && origin && asked ? { origin, method: asked } : undefined,
  };
}

function pathFor({ target }: Entry, { path }: Subject): string {
  return target.kind === 'function' ? `${path}/` : path;
}

function fitsPath(entry: Entry, subject: Subject): boolean {
  return fits(entry.pattern, pathFor(entry, subject));
}

function fitsHost(entry: Entry, subject: Subject): boolean {
  return entry.host === '' || entry.host === subject.host;
}

function fitsMethod(methods: Entry['methods'], subject: Subject): boolean {
  return methods === 'any' || methods.some((method) => method === subject.method);
}

/** The bytes, as sent, that follow what a subtree matched. */
function rawRest({ pattern }: Entry, { path, rawPath, decoded }: Subject): string {
  const rest = pattern.template?.rest;
  const matched = rest ? path.slice(0, path.length - capture(rest, path).length) : pattern.text;
  // What matched ends in a slash, so counting slashes finds the same place in the raw path.
  const slashes = [...rawPath.matchAll(decoded ? /\/|%2f/gi : /\//g)];
  const last = slashes[matched.split('/').length - 2];
  return last ? rawPath.slice(last.index + last[0].length) : '';
}

function upstreamPathOf(entry: Entry, subject: Subject): string {
  const trigger = entry.target.kind === 'trigger' ? entry.target.trigger : undefined;
  if (trigger?.isPrefix && trigger.keepPrefix) return subject.rawPath;
  if (entry.pattern.kind === 'exact') return '/';
  const rest = rawRest(entry, subject);
  // A prefix written with a final slash takes that slash with it.
  return trigger?.path.endsWith('/') && rest.startsWith('/') ? rest : `/${rest}`;
}

function answerPreflight(entries: readonly Entry[], first: Entry, origin: string, asked: string): Outcome {
  const alternatives = preflightAlternatives(entries).get(first) ?? [];
  const entry = alternatives.find(({ method }) => method === asked)?.entry ?? first;
  const origins = (entry.target.kind === 'trigger' ? entry.target.cors?.origins : undefined) ?? [];
  return { kind: 'preflight', entry, status: origins.includes(origin) || origins.includes('*') ? 204 : 403 };
}

function isLookalike({ lookalikes }: Entry, subject: Subject): boolean {
  if (!lookalikes) return false;
  const loose = loosePath(subject.rawPath);
  const resembles = (guarded: Entry): boolean =>
    fitsHost(guarded, subject) &&
    fitsMethod(guarded.methods, subject) &&
    RE2JS.matches(looseRegex(guarded.pattern), loose);
  return keptSegments(loose) < lookalikes.ownSegments || lookalikes.of.some(resembles);
}

function outcomeAt(entries: readonly Entry[], entry: Entry, subject: Subject): Outcome {
  const { target, pattern } = entry;
  if (pattern.template && Buffer.byteLength(subject.path) > LONGEST_TEMPLATE_PATH) {
    const message = `a path that matches a template may have at most ${LONGEST_TEMPLATE_PATH} bytes`;
    return { kind: 'refused', status: 414, message };
  }
  if (subject.preflight && (target.kind !== 'trigger' || target.cors)) {
    return answerPreflight(entries, entry, subject.preflight.origin, subject.preflight.method);
  }
  if (target.kind === 'router') {
    if (fitsMethod(ROUTER_METHODS[target.route], subject)) return { kind: 'router', entry };
    return {
      kind: 'refused',
      status: 405,
      message: `${describeTarget(target)} does not allow ${subject.method}`,
    };
  }
  if (isLookalike(entry, subject)) {
    const message = `the function of ${describeTarget(target)} could take this path for that of a guarded trigger`;
    return { kind: 'refused', status: 400, message };
  }
  const parameters: Record<string, string> = {};
  for (const { name, regex } of pattern.template?.parameters ?? []) {
    const value = textOf(capture(regex, subject.path));
    if (/[^\t -~\x80-\uffff]/.test(value)) {
      const message = `the parameter "${name}" of ${describeTarget(target)} would hold a control character`;
      return { kind: 'refused', status: 400, message };
    }
    parameters[parameterHeader(name)] = value;
  }
  return {
    kind: 'function',
    entry,
    upstreamPath: upstreamPathOf(entry, subject) + subject.query,
    parameters,
  };
}

function missOf(
  entry: Entry,
  subject: Subject,
  winner: Entry | undefined,
): Omit<NearMiss, 'entry'> | undefined {
  if (!fitsPath(entry, subject)) {
    const miss = fitsHost(entry, subject) ? pathMiss(entry.pattern, pathFor(entry, subject)) : undefined;
    return miss && { ...miss, message: textOf(miss.message) };
  }
  if (!fitsHost(entry, subject)) return { cause: 'host', message: `it is only for the host ${entry.host}` };
  if (entry.methods !== 'any' && !fitsMethod(entry.methods, subject)) {
    return { cause: 'method', message: `it allows ${entry.methods.join(', ') || 'no method'}` };
  }
  return winner && { cause: 'outranked', message: `${describeTarget(winner.target)} takes precedence` };
}

function nearMissesOf(entries: readonly Entry[], subject: Subject, winner: Entry | undefined): NearMiss[] {
  const misses = new Map<Target, NearMiss>();
  for (const entry of entries) {
    if (entry.target === winner?.target) continue;
    const miss = missOf(entry, subject, winner);
    // A prefix has two entries. The one whose path fits explains the miss better.
    if (miss && (!misses.has(entry.target) || fitsPath(entry, subject)))
      misses.set(entry.target, { entry, ...miss });
  }
  return [...misses.values()];
}

/** `entries` are one listener's, or one shard's, in order of precedence. Authentication is not considered. */
export function explain(
  entries: readonly Entry[],
  request: Request,
  options: { useEncodedPath: boolean },
): Explanation {
  const subject = subjectOf(request, options.useEncodedPath);
  if (!subject) {
    const message = 'the path has a "%" without two hexadecimal digits after it';
    return { outcome: { kind: 'refused', status: 400, message }, nearMisses: [] };
  }
  const candidates = entries.filter((entry) => fitsHost(entry, subject) && fitsPath(entry, subject));
  const first = candidates.find((entry) => fitsMethod(entry.methods, subject));
  let outcome: Outcome;
  if (first) outcome = outcomeAt(entries, first, subject);
  else if (candidates.length === 0)
    outcome = { kind: 'refused', status: 404, message: 'no route has this host and path' };
  else
    outcome = {
      kind: 'refused',
      status: 405,
      message: `no route with this host and path allows ${subject.method}`,
    };
  return { outcome, nearMisses: nearMissesOf(entries, subject, 'entry' in outcome ? outcome.entry : first) };
}

/** For a request that no route takes. Returns a function that compares the request's path with an entry's. */
export function resemblanceTo(
  request: Request,
  options: { useEncodedPath: boolean },
): (entry: Entry) => Resemblance | undefined {
  const subject = subjectOf(request, options.useEncodedPath);
  if (!subject) return () => undefined;
  const segments = textOf(subject.path).split('/').slice(1);
  return (entry) => (fitsHost(entry, subject) ? resemblance(entry.pattern, segments) : undefined);
}
