/** What the router would do with a request and why, as plain data. */
import { HEADERS } from '../contract/headers.js';
import { filterInSlices, forEachInSlices } from '../lib/time-slices.js';
import {
  explain,
  resemblanceTo,
  type Explanation,
  type NearMiss,
  type Outcome,
  type Request,
} from '../routing/explain/match.js';
import type { Entry, ListenerName, Target, Verdict, WeightedFunction } from '../routing/model.js';
import { Rejection } from '../routing/rejection.js';
import type { RouteTable } from '../routing/route-table.js';
import { literalPattern, patternsOf } from '../routing/template.js';
import { leadsFor, listenerFor, type Lead, type Listeners } from './leads.js';
import type { Question } from './request.js';
import { routeView, triggerView, type RouteView, type TriggerView } from './views.js';

/** Near misses are limited, because thousands of hosts may share one path. */
const MOST_LISTED = 20;
const MOST_GUESSES = 5;

export interface ExplanationView {
  request: Omit<Request, 'headers'> & { listener: ListenerName };
  outcome: Outcome['kind'];
  summary: string;
  route?: RouteView;
  /** The reply's status, if it does not depend on a function. */
  status?: number;
  upstreamPath?: string;
  /** By header name. */
  parameters?: Record<string, string>;
  nearMisses: (Omit<NearMiss, 'entry'> & { route: RouteView })[];
  /** Triggers that would have matched, were they served. */
  unserved: TriggerView[];
  /** How many near misses and unserved triggers are not listed. */
  omitted: number;
  leads: Lead[];
}

type Judge = (entries: Entry[]) => Explanation;

function previewIn(target: Target, { request }: Question): WeightedFunction[] | undefined {
  return target.kind === 'trigger'
    ? target.previews?.get(request.headers?.[HEADERS.preview] ?? '')
    : undefined;
}

/** The refusals that follow from the request as it was asked about. Credentials and addresses are not judged. */
function refusalBy(target: Target, question: Question): [status: number, cause: string] | undefined {
  if (target.kind !== 'trigger') return undefined;
  const { method, headers = {} } = question.request;
  if (target.closedBy) return [503, 'it has a policy and cannot be served'];
  if (target.trigger.policies?.requiresTls && question.isPlain)
    return [['GET', 'HEAD'].includes(method) ? 308 : 403, 'it requires TLS'];
  if (target.previews && HEADERS.preview in headers && !previewIn(target, question))
    return [404, 'X-Fission-Preview names no version or alias of its function'];
  return undefined;
}

function outcomeView(
  outcome: Outcome,
  question: Question,
): Omit<ExplanationView, 'request' | 'nearMisses' | 'unserved' | 'omitted' | 'leads'> {
  if (outcome.kind === 'refused') {
    const { status, message } = outcome;
    return { outcome: 'refused', summary: `The router answers ${status}: ${message}.`, status };
  }
  const route = routeView(outcome.entry);
  const winner = `${{ trigger: 'Trigger', function: 'Function', router: 'The router route' }[route.kind]} ${route.name}`;
  switch (outcome.kind) {
    case 'function': {
      const { target } = outcome.entry;
      const [status, cause] = refusalBy(target, question) ?? [];
      if (status)
        return { outcome: 'refused', summary: `${winner} answers ${status}, since ${cause}.`, route, status };
      const { upstreamPath, parameters } = outcome;
      const backends = previewIn(target, question);
      const versions = backends?.map(({ fn, weight }) => ({ name: fn.version ?? '', weight }));
      const previewed = backends?.[0] && {
        functions: [
          { name: backends[0].fn.name, alias: question.request.headers?.[HEADERS.preview], weight: 1 },
        ],
        versions,
      };
      const preview = versions ? `, as a preview of ${versions.map(({ name }) => name).join(' or ')}` : '';
      const withoutTls = refusalBy(target, { ...question, isPlain: true });
      const caveat = withoutTls ? ` Without TLS it answers ${withoutTls[0]}.` : '';
      return {
        outcome: 'function',
        summary: `${winner} takes the request${preview}${route.isAsync ? ', as an async call' : ''}.${caveat}`,
        route: previewed ? { ...route, ...previewed } : route,
        upstreamPath,
        parameters,
      };
    }
    case 'preflight': {
      const { status } = outcome;
      return {
        outcome: 'preflight',
        summary: `${winner} answers the CORS preflight with ${status}.`,
        route,
        status,
      };
    }
    case 'router':
      return { outcome: 'router', summary: `${winner} answers; no function is called.`, route };
  }
}

/** A template that cannot be read is judged by the text before its first variable. */
function wouldMatch({ trigger }: Verdict, judge: Judge): boolean {
  const read = patternsOf(trigger.path, trigger.isPrefix);
  const patterns =
    read instanceof Rejection ? [literalPattern('subtree', trigger.path.split('{')[0] ?? '')] : read;
  const { host, methods } = trigger;
  const target: Target = { kind: 'trigger', trigger, backends: [] };
  return judge(patterns.map((pattern) => ({ host, pattern, methods, target }))).outcome.kind !== 'refused';
}

/** Reduces the table to the entries that fit the request's host and path, and a few that nearly do. */
async function narrow(entries: Entry[], judge: Judge): Promise<{ kept: Entry[]; close: Set<Target> }> {
  const close = new Set<Target>();
  const kept = await filterInSlices(entries, (entry) => {
    const { outcome, nearMisses } = judge([entry]);
    if (outcome.kind !== 'refused' || outcome.status !== 404) return true;
    return nearMisses.length > 0 && close.add(entry.target).size <= MOST_LISTED;
  });
  return { kept, close };
}

/** The routes whose paths are most like the request's. Those in `known` are already listed, and are left out. */
async function guesses(
  entries: Entry[],
  compare: ReturnType<typeof resemblanceTo>,
  known: Set<Target>,
): Promise<NearMiss[]> {
  const best = new Map<Target, NearMiss & { distance: number }>();
  await forEachInSlices(entries, (entry) => {
    const found = known.has(entry.target) ? undefined : compare(entry);
    if (found && found.distance < (best.get(entry.target)?.distance ?? Infinity))
      best.set(entry.target, { entry, ...found });
  });
  return [...best.values()]
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MOST_GUESSES)
    .map(({ entry, cause, message }) => ({ entry, cause, message }));
}

export async function explainRequest(
  table: RouteTable,
  question: Question,
  settings: Listeners & { useEncodedPath: boolean },
): Promise<ExplanationView> {
  const { request } = question;
  const listener = listenerFor(question, settings);
  const judge: Judge = (entries) => explain(entries, request, settings);
  const verdicts = listener === 'public' ? [...table.verdicts()] : [];
  const entries = table.entries(listener);
  const { kept, close } = await narrow(entries, judge);
  const unserved = await filterInSlices(verdicts, (verdict) => !verdict.served && wouldMatch(verdict, judge));

  const { outcome, nearMisses } = judge(kept);
  const isLost = outcome.kind === 'refused' && outcome.status === 404 && unserved.length === 0;
  if (isLost) nearMisses.push(...(await guesses(entries, resemblanceTo(request, settings), close)));
  for (const { entry } of nearMisses) close.add(entry.target);
  if ('entry' in outcome) close.delete(outcome.entry.target);
  // Routes for other hosts say the least, so they are the first to be left out.
  nearMisses.sort((a, b) => Number(a.cause === 'host') - Number(b.cause === 'host'));
  const listed = {
    nearMisses: nearMisses
      .slice(0, MOST_LISTED)
      .map(({ entry, ...miss }) => ({ route: routeView(entry), ...miss })),
    unserved: unserved.slice(0, MOST_LISTED).map(triggerView),
  };
  return {
    request: { listener, method: request.method, host: request.host, path: request.path },
    ...outcomeView(outcome, question),
    ...listed,
    omitted: close.size + unserved.length - listed.nearMisses.length - listed.unserved.length,
    leads: isLost ? await leadsFor(table, question, settings) : [],
  };
}
