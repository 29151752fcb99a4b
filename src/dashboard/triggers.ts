/** Each trigger's standing: its verdict, unless no request can reach it. */
import type { ControlPlane } from '../control-plane/control-plane.js';
import type { Key, Problem, Trigger } from '../fission/objects.js';
import { functionsText, originText, policiesText } from '../inspection/route-text.js';
import { unreachableTriggers, type Unreachable } from '../inspection/unreachable.js';
import { triggerFacts, versionsBehind } from '../inspection/views.js';
import { forEachInSlices } from '../lib/time-slices.js';
import { refusalsOf } from '../metrics/policy-metrics.js';
import type { Verdict } from '../routing/model.js';
import { compareText } from '../routing/precedence.js';
import type { RouteTable } from '../routing/route-table.js';
import type { Inputs } from './inputs.js';
import { pageOf } from './listing.js';
import type { Section } from './server.js';

/** `served` is true only if some request can reach the trigger. */
export interface Standing extends Omit<Verdict, 'reason'> {
  reason: Verdict['reason'] | Unreachable['reason'];
}

export class Standings {
  /** Finding these takes a pass over the whole table, so it is done once for each revision. */
  private known?: { revision: number; unreachable: Promise<Map<Key, Unreachable>> };

  constructor(private readonly table: RouteTable) {}

  async all(): Promise<Standing[]> {
    const { table } = this;
    if (this.known?.revision !== table.revision)
      this.known = { revision: table.revision, unreachable: unreachableTriggers(table) };
    const verdicts = [...table.verdicts()];
    const unreachable = await this.known.unreachable;
    return verdicts.map((verdict) => {
      const why = unreachable.get(verdict.trigger.key);
      if (!why) return verdict;
      return { ...(verdict.reason === 'RouteAdmitted' ? why : verdict), served: false };
    });
  }
}

const SUBJECT = 'HTTPTrigger ';
const UNREADABLE = 'Unreadable';
const OUTDATED = 'Its latest text cannot be read, so the last good version is served:';

const errorsOf = ({ problems }: ControlPlane): Problem[] =>
  [...problems.values()].flat().filter(({ severity }) => severity === 'error');

/** The triggers that are not in the table, because they have never been readable. */
export function unreadableTriggers(plane: ControlPlane): (Problem & { key: Key })[] {
  const found = errorsOf(plane).flatMap((problem) => {
    const key = problem.subject?.startsWith(SUBJECT) ? problem.subject.slice(SUBJECT.length) : undefined;
    return key === undefined || plane.table.verdictOf(key) ? [] : [[key, { ...problem, key }] as const];
  });
  return [...new Map(found).values()];
}

/** The counts of the policies that the trigger has now. Envoy's counters outlive a policy. */
function presentRefusals({ trigger, served }: Standing, { stats }: Inputs): [string, number][] {
  return Object.entries(refusalsOf(stats, trigger.key)).filter(
    ([policy]) =>
      policy === 'lookalike' || (policy === 'invalid' ? !served : trigger.policies?.written[policy]),
  );
}

interface Row {
  key: Key;
  /** The lowest comes first. */
  rank: number;
  words(): (string | false)[];
  view(): object;
}

function rowOf(standing: Standing, fault: Problem | undefined, inputs: Inputs): Row {
  const { trigger, reason, served, message, remedy } = standing;
  const { key, methods, host, path, isPrefix, functions, origin } = trigger;
  const versions = (): ReturnType<typeof versionsBehind> =>
    versionsBehind(trigger, inputs.plane.table.versions);
  const outdated = fault && `${OUTDATED} ${fault.message}`;
  return {
    key,
    rank: Number(served) + Number(reason === 'RouteAdmitted' && !outdated),
    words: () => [
      ...[key, methods.join(', ') || 'none', host + path, isPrefix && 'prefix'],
      functionsText({ functions, versions: versions() }).replace('->', '→'),
      ...presentRefusals(standing, inputs).map(
        ([policy, count]) => `${count.toLocaleString('en')} refused: ${policy}`,
      ),
      ...[trigger.isAsync ? 'async' : '', policiesText(trigger.policies?.written)],
      ...[originText(origin) || 'Kubernetes', reason, outdated ?? ''],
      reason !== 'RouteAdmitted' && `${served ? 'partly' : 'not'} served: ${message} ${remedy}`,
    ],
    view: () => ({
      ...triggerFacts(trigger),
      refusals: trigger.policies && Object.fromEntries(presentRefusals(standing, inputs)),
      ...{ versions: versions(), reason, served, message, remedy, outdated },
    }),
  };
}

function unreadableRow({ key, message, remedy, origin }: Problem & { key: Key }): Row {
  return {
    key,
    rank: 0,
    words: () => [key, UNREADABLE, `not served: ${message} ${remedy}`, originText(origin) || 'Kubernetes'],
    view: () => ({ name: key, reason: UNREADABLE, served: false, message, remedy, origin }),
  };
}

/** Returns a function that finds why a trigger's latest text is not what is served, if it is not. */
function faultFinder(plane: ControlPlane): (trigger: Trigger) => Problem | undefined {
  // An error without a subject spoils its whole file. One about a second definition spoils nothing.
  const errors = errorsOf(plane).filter(
    (problem) => !plane.problems.get(problem.subject ?? '')?.includes(problem),
  );
  const byPlace = new Map(errors.map((problem) => [problem.subject ?? problem.origin?.file, problem]));
  return ({ key, origin }) => origin && (byPlace.get(SUBJECT + key) ?? byPlace.get(origin.file));
}

/** Those that are served from their last good version. */
export function outdatedTriggers(plane: ControlPlane): Key[] {
  const faultOf = faultFinder(plane);
  return [...plane.table.verdicts()].flatMap(({ trigger }) => (faultOf(trigger) ? trigger.key : [])).sort();
}

export function triggers(standings: Standings, inputs: Inputs): Section {
  return async (query) => {
    const faultOf = faultFinder(inputs.plane);
    const rows = unreadableTriggers(inputs.plane).map(unreadableRow);
    await forEachInSlices(await standings.all(), (one) =>
      rows.push(rowOf(one, faultOf(one.trigger), inputs)),
    );
    return pageOf(query, {
      items: rows,
      words: (row) => row.words(),
      compare: (a, b) => a.rank - b.rank || compareText(a.key, b.key),
      view: (row) => row.view(),
    });
  };
}
