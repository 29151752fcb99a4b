/** The data for each section of the page. ui/sections/ has a module of the same name for most. */
import { QUEUE } from '../async/envelope.js';
import { functionKeyIn } from '../fission/admission.js';
import { explainRequest } from '../inspection/explanation.js';
import { parseQuestion } from '../inspection/request.js';
import { originText } from '../inspection/route-text.js';
import { compareProblems } from '../inspection/views.js';
import { UserError } from '../lib/errors.js';
import { asyncCalls, deadLetter, redrive } from './async-calls.js';
import { ColdStarts } from './cold-starts.js';
import { functions, oneFunction } from './functions.js';
import { health, status } from './health.js';
import type { Inputs } from './inputs.js';
import { LastErrors } from './last-errors.js';
import { pageOf } from './listing.js';
import { output } from './output.js';
import { Probe } from './probe.js';
import { recorders } from './recorders.js';
import { record, records } from './records.js';
import { RecentRequests } from './requests.js';
import type { Api, Section } from './server.js';
import { Traffic } from './traffic.js';
import { Standings, triggers, unreadableTriggers } from './triggers.js';

const UNREAD = 'The router has not read its triggers yet.';

function overview({ plane }: Inputs, standings: Standings, traffic: Traffic): Section {
  const { activator, ads } = plane;
  return async () => {
    const all = await standings.all();
    const served = all.filter((standing) => standing.served);
    return {
      served: served.length,
      partlyServed: served.filter(({ reason }) => reason !== 'RouteAdmitted').length,
      unserved: all.length - served.length + unreadableTriggers(plane).length,
      failing: traffic.failing('function').length,
      pods: activator.view().flatMap(({ pods }) => pods.filter(({ state }) => state === 'serving')).length,
      waiting: activator.held,
      envoys: ads.envoys().length,
    };
  };
}

function problems({ plane, state }: Inputs): Section {
  return (query) =>
    pageOf(query, {
      items: [...[...plane.problems.values()].flat(), ...state.brokenReferences()],
      words: ({ severity, origin, subject, message, remedy }) => [
        severity,
        originText(origin),
        subject,
        message,
        remedy,
      ],
      compare: compareProblems,
      view: (problem) => problem,
    });
}

function explain({ plane, settings, state }: Inputs): Section {
  return (query) => {
    const question = parseQuestion(
      query.get('method') ?? 'GET',
      query.get('url') ?? '',
      query.getAll('header'),
      query.has('internal'),
    );
    if (!state.hasRead) throw new UserError(UNREAD);
    return explainRequest(plane.table, question, settings);
  };
}

/** Keeps an empty answer from passing for the truth while the router starts. */
function onceRead({ state }: Inputs, section: Section): Section {
  return async (query) => ({ ...(!state.hasRead && { trouble: UNREAD }), ...(await section(query)) });
}

export function statusApi(inputs: Inputs): Api {
  const { plane, state, asyncCalls: calls } = inputs;
  const standings = new Standings(plane.table);
  const requests = new RecentRequests(inputs);
  const lastErrors = new LastErrors(plane.requests, inputs.failures);
  const traffic = new Traffic(inputs.stats, (kind, name) =>
    kind === 'trigger' ? plane.table.verdictOf(name) !== undefined : state.functions.has(functionKeyIn(name)),
  );
  plane.requests.on('request', (request) => traffic.hear(request));
  const coldStarts = new ColdStarts();
  plane.activator.on('waited', (wait) =>
    coldStarts.note(wait, new Date(), inputs.output?.failedToLoadAt(wait.fn.key)),
  );
  const statestore = calls && new Probe(() => calls.store.stats(QUEUE));
  const probes = { executor: new Probe(() => plane.executor.checkHealth()), statestore };
  return {
    sections: {
      health: health(inputs, probes, traffic),
      status: status(inputs, probes, traffic, standings),
      overview: onceRead(inputs, overview(inputs, standings, traffic)),
      problems: problems(inputs),
      'function-traffic': traffic.section('function'),
      'trigger-traffic': traffic.section('trigger'),
      requests: requests.section,
      explain: explain(inputs),
      functions: functions(inputs, traffic),
      function: oneFunction(inputs, { traffic, lastErrors, coldStarts }),
      'cold-starts': () => ({ items: coldStarts.latest() }),
      output: output(inputs.output, state),
      triggers: onceRead(inputs, triggers(standings, inputs)),
      'async-calls': calls && statestore ? asyncCalls(calls.store, statestore) : () => ({ isOff: true }),
      'dead-letter': calls ? deadLetter(calls.store, inputs) : () => ({}),
      recorders: recorders(inputs, standings),
      records: records(inputs),
      record: record(inputs),
      envoys: () => ({ items: plane.ads.envoys() }),
    },
    actions: calls && inputs.isDev ? { redrive: redrive(calls) } : {},
  };
}
