/**
 * The table that a request meets first. After the gates and the router's own routes, it holds the triggers while
 * there are few. Otherwise it holds the directory, a route into each shard.
 */
import { NO_CLUSTER } from '../../contract/clusters.js';
import { STEP_HEADERS } from '../../contract/headers.js';
import { LONGEST_BODY_SIGNED_IN_ENVOY } from '../../contract/limits.js';
import { DIRECTORY_ROUTE } from '../../contract/scopes.js';
import type { Route } from '../../generated/envoy/config/route/v3/Route.js';
import type { RouteAction } from '../../generated/envoy/config/route/v3/RouteAction.js';
import type { RouteMatch } from '../../generated/envoy/config/route/v3/RouteMatch.js';
import { routerEntries } from '../../routing/entries.js';
import type { Entry } from '../../routing/model.js';
import type { Packed } from '../../xds/protobuf.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { amend, routeOf, textReply, TURNED_ON, type Draft } from '../draft.js';
import { FORBIDDEN, IS_PREFLIGHT } from '../features/cors.js';
import type { ListenerContext } from '../features/feature.js';
import { FEATURES } from '../features/index.js';
import { ECHO_REQUEST_ID, responseHeaders } from '../features/responses.js';
import { intoShard } from '../features/shard-entry.js';
import { matchForm } from '../match-form.js';
import { VERDICT_TIMEOUT_MS } from '../processors.js';
import { countedAs, NOT_FOUND } from '../series.js';
import { duration, hasHeader } from '../values.js';
import { routerDrafts } from './router-routes.js';
import { functionTable } from './table.js';
import { triggerRoutes } from './trigger-routes.js';

/** A shard, as the directory knows it. */
export interface ShardListing {
  prefix: string;
  resource: string;
  /** The optional filters that its routes need. */
  filters: string[];
}

export interface RootContext extends ListenerContext {
  /** All the optional filters of the listener. */
  optionalFilters: string[];
  ready: boolean;
}

const turnOn = (names: string[]): Record<string, Packed> =>
  Object.fromEntries(names.map((name) => [name, TURNED_ON]));

/**
 * The action of a gate or a directory route, which a request only passes through. On the internal listener it times the
 * wait for a short signed body. The control plane times a long one while it checks the signature.
 */
function passing({ listener, settings: { signatures } }: ListenerContext, isTimed = true): RouteAction {
  if (listener === 'public' || !signatures) return { cluster: NO_CLUSTER };
  return {
    cluster: NO_CLUSTER,
    // This timer outlasts the others. It shrinks when memory is short, and then ends the bodies that stall or wait.
    idle_timeout: duration(2 * VERDICT_TIMEOUT_MS),
    ...(isTimed && { max_stream_duration: { max_stream_duration: duration(signatures.bodyTimeoutMs) } }),
  };
}

/**
 * Any of the `others` routes may lie behind a gate. So a gate turns on all the filters that they do, and those that
 * unusual requests need themselves. The internal listener's few filters are all of that kind.
 */
function gateRoutes(context: RootContext, others: Route[]): Route[] {
  const needed = new Set([
    ...FEATURES.flatMap(({ behindGates = [] }) => behindGates),
    ...others.flatMap(({ typed_per_filter_config = {} }) => Object.keys(typed_per_filter_config)),
  ]);
  const filters = turnOn(
    context.optionalFilters.filter((name) => context.listener === 'internal' || needed.has(name)),
  );
  return FEATURES.flatMap((feature) => feature.gates?.(context) ?? []).map(({ name, match, isUnbounded }) =>
    routeOf({ name: `gate: ${name}`, match, filters, action: passing(context, !isUnbounded) }),
  );
}

const PREFLIGHT = routeOf(
  amend({ name: 'preflight', match: { prefix: '', headers: IS_PREFLIGHT } }, FORBIDDEN),
);

/** The routes between the gates and the triggers. */
function leadingDrafts({ listener, settings, ready }: RootContext): Draft[] {
  const malformed = amend(
    { name: 'malformed', match: { prefix: '', headers: [hasHeader(STEP_HEADERS.malformed)] } },
    textReply(400, '400 Bad Request'),
  );
  if (listener === 'internal') return [amend(malformed, { responseHeaders: [ECHO_REQUEST_ID] })];
  const own = routerEntries(settings.loginPath).flatMap((entry) => {
    const { target } = entry;
    // `home` is left to the triggers' table, since a trigger may take its place.
    return target.kind === 'router' && target.route !== 'home'
      ? routerDrafts(entry, target.route, ready, settings)
      : [];
  });
  const ofFeatures = FEATURES.flatMap((feature) => feature.rootRoutes?.(settings) ?? []);
  return [amend(malformed, countedAs(NOT_FOUND)), ...own, ...ofFeatures];
}

function directoryMatch(prefix: string, { listener }: ListenerContext): RouteMatch {
  // A function is listed under its path with a final slash, but called without one too.
  const isFolder = listener === 'internal' && /.\/$/.test(prefix);
  return isFolder ? { path_separated_prefix: prefix.slice(0, -1) } : { prefix: matchForm(prefix) };
}

function rootResource(context: RootContext, rest: Route[]): Resource {
  const { listener: name, settings } = context;
  const others = [...leadingDrafts(context).map(routeOf), ...rest];
  const routes = [...(name === 'internal' ? [PREFLIGHT] : []), ...gateRoutes(context, others), ...others];
  const host = { name: 'root', domains: ['*'], routes };
  // A stream's buffer must hold the longest body that envoy/signature.lua checks.
  const signedBodies = settings.signatures && {
    request_body_buffer_limit: { value: LONGEST_BODY_SIGNED_IN_ENVOY },
  };
  const table =
    name === 'public'
      ? functionTable(name, host, settings)
      : { virtual_hosts: [{ ...host, ...signedBodies }], ...responseHeaders(name, false) };
  return createResource('routes', name, { name, ...table });
}

export function smallRootResource(entries: Entry[], context: RootContext): Resource {
  return rootResource(context, triggerRoutes(entries, context.settings));
}

/**
 * The root table of a sharded listener. It is sent only after the shards that it names, so no request goes to one that
 * is absent.
 */
export function directoryResource(shards: ShardListing[], context: RootContext): Resource {
  const routes = shards
    .toSorted((a, b) => b.prefix.length - a.prefix.length || (a.prefix < b.prefix ? -1 : 1))
    .map(({ prefix, resource, filters }) =>
      routeOf({
        name: DIRECTORY_ROUTE + resource,
        match: directoryMatch(prefix, context),
        action: passing(context),
        filters: { ...turnOn(filters), ...intoShard(resource) },
      }),
    );
  return {
    ...rootResource(context, routes),
    needs: shards.map(({ resource }) => ({ type: 'routes', name: resource })),
  };
}
