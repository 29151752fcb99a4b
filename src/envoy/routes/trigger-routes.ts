/** Entries as Envoy routes, each named after its trigger. */
import { HEADERS } from '../../contract/headers.js';
import type { Route } from '../../generated/envoy/config/route/v3/Route.js';
import type { WeightedFunction, Entry, Target } from '../../routing/model.js';
import { compareText } from '../../routing/precedence.js';
import { preflightAlternatives } from '../../routing/preflight.js';
import type { Rejection } from '../../routing/rejection.js';
import { ADMITTING } from '../admission.js';
import { amend, routeOf, textReply, type Amendment, type Draft } from '../draft.js';
import { logged } from '../features/access-log.js';
import { preflights, REQUEST_METHOD, withCors } from '../features/cors.js';
import type { RouteContext } from '../features/feature.js';
import { AFTER_CHECKS, CHECKS, FEATURES } from '../features/index.js';
import { needingNoToken, replacesToken } from '../features/tokens.js';
import { webhook } from '../policies/webhook.js';
import { countedAs, NOT_ALLOWED, routeId } from '../series.js';
import type { DataPlaneSettings } from '../settings.js';
import { hasHeader, headerIs } from '../values.js';
import { lookalikeDrafts } from './lookalike-routes.js';
import { matchOf, methodIn, unionOf } from './match.js';
import { METHOD_NOT_ALLOWED, NO_SUCH_TRIGGER, routerDrafts } from './router-routes.js';

const MILLION = 2;

const NO_SUCH_PREVIEW = textReply(
  404,
  '404 Not Found: X-Fission-Preview names no version or alias of this function\n',
);
const VARY_BY_PREVIEW = { header: { key: 'vary', value: 'X-Fission-Preview' } };

/** The cause may name what a caller should not learn, so only a developer is told it. */
function closed({ message, remedy }: Rejection, { explainsFaults }: DataPlaneSettings): Amendment {
  const cause = explainsFaults ? `: ${message}. ${remedy}` : '';
  return textReply(503, `503 Service Unavailable: the trigger is invalid${cause}\n`);
}

/**
 * A backend's share by weight. Envoy draws one number for a request, so each route takes the draws below a running
 * total, and the last takes the rest.
 */
function shareOf(backends: WeightedFunction[], index: number): Amendment {
  if (index === backends.length - 1) return {};
  const sum = (some: WeightedFunction[]): number => some.reduce((total, { weight }) => total + weight, 0);
  const numerator = Math.round((1e6 * sum(backends.slice(0, index + 1))) / sum(backends));
  return { match: { runtime_fraction: { default_value: { numerator, denominator: MILLION } } } };
}

function withFeatures(first: Draft, context: RouteContext, features = FEATURES): Draft[] {
  let drafts = [first];
  for (const feature of features) {
    if (!feature.route) continue;
    // This runs for each feature and trigger, and `flatMap` is several times slower than a loop.
    const amended: Draft[] = [];
    for (const draft of drafts) {
      const result = draft.reply && !feature.amendsReplies ? draft : feature.route(draft, context);
      if (Array.isArray(result)) amended.push(...result);
      else amended.push(result);
    }
    drafts = amended;
  }
  return drafts;
}

type TriggerTarget = Extract<Target, { kind: 'trigger' }>;

function backendDrafts(
  call: Draft,
  entry: Entry,
  { trigger, backends }: TriggerTarget,
  settings: DataPlaneSettings,
): Draft[] {
  return backends.flatMap(({ fn }, index) =>
    withFeatures(amend(call, shareOf(backends, index)), { entry, trigger, fn, settings }),
  );
}

/** A route for each name that a caller may give, 404 for any other name, and then the routes for those who give none. */
function previewDrafts(
  plain: Draft,
  entry: Entry,
  target: TriggerTarget,
  settings: DataPlaneSettings,
): Draft[] {
  // A cache must not give one version's reply to the callers of another.
  const call = amend(plain, { responseHeaders: [VARY_BY_PREVIEW] });
  const known = [...(target.previews ?? [])]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([name, backends]) => {
      const preview = { ...target, backends };
      const named = amend(call, { when: [headerIs(HEADERS.preview, name)] });
      return backendDrafts(named, { ...entry, target: preview }, preview, settings);
    });
  // The checks come first here too, so that only a caller who passes them learns which names exist.
  const unknown = target.backends.slice(0, 1).flatMap(({ fn }) => {
    const context = { entry, trigger: target.trigger, fn, settings };
    return withFeatures(amend(call, { when: [hasHeader(HEADERS.preview)] }), context, [
      ...CHECKS,
      webhook,
    ]).flatMap((checked) =>
      withFeatures(checked.reply ? checked : amend(checked, NO_SUCH_PREVIEW), context, AFTER_CHECKS),
    );
  });
  return [...known, ...unknown, ...backendDrafts(call, entry, target, settings)];
}

function preflightDrafts(entry: Entry): Draft[] {
  const { target } = entry;
  if (target.kind !== 'trigger' || !target.cors) return [];
  return preflights(
    amend({ name: target.trigger.key, match: matchOf(entry) }, countedAs(routeId(entry))),
    target.cors,
  );
}

function callDrafts(entry: Entry, settings: DataPlaneSettings): Draft[] {
  const { target, methods } = entry;
  if (target.kind !== 'trigger' || methods === 'any' || methods.length === 0) return [];
  const { trigger } = target;
  const call = amend(
    { name: trigger.key, match: matchOf(entry), action: ADMITTING },
    { when: [methodIn(methods)] },
  );
  const refusals = target.closedBy
    ? [
        amend(call, {
          ...closed(target.closedBy, settings),
          ...(replacesToken(trigger) && needingNoToken(settings)),
        }),
      ]
    : lookalikeDrafts(call, entry);
  return [
    ...refusals
      .map((refusal) =>
        logged(amend(refusal, countedAs(routeId(entry))), settings, trigger.key, trigger.path),
      )
      .flatMap((refusal) => withCors(refusal, target.cors)),
    ...(target.previews
      ? previewDrafts(call, entry, target, settings)
      : backendDrafts(call, entry, target, settings)),
  ];
}

/** The routes for entries in order of precedence. They take every request: the last ones answer 405 and 404. */
export function triggerRoutes(entries: readonly Entry[], settings: DataPlaneSettings): Route[] {
  const alternatives = preflightAlternatives(entries);
  const triggers = entries.filter(({ target }) => target.kind === 'trigger');
  const served = triggers.flatMap((entry) => [
    ...(alternatives.get(entry) ?? []).flatMap(({ entry: later, method }) =>
      preflightDrafts(later).map((draft) => amend(draft, { when: [headerIs(REQUEST_METHOD, method)] })),
    ),
    ...preflightDrafts(entry),
    ...callDrafts(entry, settings),
  ]);
  const home = entries.find(({ target }) => target.kind === 'router' && target.route === 'home');
  const homeDrafts = home ? routerDrafts(home, 'home', true, settings) : [];
  const wrongMethod = unionOf(triggers).map((match) =>
    amend({ name: 'method-not-allowed', match }, { ...METHOD_NOT_ALLOWED, ...countedAs(NOT_ALLOWED) }),
  );
  const leading = FEATURES.flatMap(
    (feature) => feature.leadingRoutes?.({ listener: 'public', settings }) ?? [],
  );
  const drafts = [
    ...served,
    ...homeDrafts.slice(0, -1),
    ...wrongMethod,
    ...homeDrafts.slice(-1),
    NO_SUCH_TRIGGER,
  ];
  return [...leading, ...drafts.map(routeOf)];
}
