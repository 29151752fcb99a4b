/**
 * The internal listener has no route for each function, which would double Envoy's memory and its time to start.
 * A shard lists its functions for envoy/function.lua, and they all share the routes of one table.
 */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, STEP_HEADERS } from '../../contract/headers.js';
import { RECORDS } from '../../contract/records.js';
import { SCOPES } from '../../contract/scopes.js';
import { writeRecord } from '../../contract/text-record.js';
import type { RouteConfiguration } from '../../generated/envoy/config/route/v3/RouteConfiguration.js';
import { digest } from '../../lib/digest.js';
import type { Entry, Shard } from '../../routing/model.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { ADMITTING } from '../admission.js';
import { amend, routeOf } from '../draft.js';
import { logged } from '../features/access-log.js';
import type { Listing } from '../features/feature.js';
import { FEATURES } from '../features/index.js';
import { responseHeaders } from '../features/responses.js';
import { withTimers } from '../features/streaming.js';
import type { DataPlaneSettings } from '../settings.js';
import { headerIs, setHeader, textStruct } from '../values.js';
import { NO_SUCH_PAGE } from './router-routes.js';
import { functionTable } from './table.js';

/** A function's line in the list. One string takes far less of Envoy's memory than a Struct would. */
function lineOf({ pattern, target }: Entry, settings: DataPlaneSettings): string {
  if (target.kind !== 'function') return '';
  const listing: Listing = { slashes: pattern.text.split('/').length - 1 };
  for (const feature of FEATURES) Object.assign(listing, feature.listing?.(target, settings));
  return writeRecord(RECORDS.listing, listing);
}

const ROUTE_MISS = amend(NO_SUCH_PAGE, {
  match: { prefix: '/fission-function/' },
  responseHeaders: [setHeader(HEADERS.routeMiss, '1')],
});

/** A shard of the internal listener. Its routes answer 404, and are used only if the script finds no function. */
export function functionList({ entries }: Shard, settings: DataPlaneSettings): RouteConfiguration {
  const lines = entries.map((entry) => [entry.pattern.text, lineOf(entry, settings)] as const);
  const version = textStruct([['version', digest(lines.join(), 16)]]);
  const host = {
    name: 'list',
    domains: ['*'],
    metadata: {
      filter_metadata: {
        [FILTERS.functionList]: { fields: { functions: { structValue: textStruct(lines) } } },
      },
    },
    routes: [ROUTE_MISS, NO_SUCH_PAGE].map((draft) =>
      routeOf(amend(draft, { metadata: { [FILTERS.functionList]: version } })),
    ),
  };
  return { virtual_hosts: [host], ...responseHeaders('internal') };
}

/**
 * The table that all internal calls share. It has routes for each of `timers`, which are those of all streaming
 * functions. A call whose timers have no route yet, as just after a change, runs without timers.
 */
export function functionsResource(timers: Iterable<string>, settings: DataPlaneSettings): Resource {
  const call = logged(
    {
      name: 'function',
      match: { prefix: '' },
      action: ADMITTING,
      withoutResponseHeaders: [HEADERS.routeMiss],
    },
    settings,
  );
  const streams = [...timers].sort().flatMap((some) =>
    withTimers(amend(call, { when: [headerIs(STEP_HEADERS.timers, some)] }), some, {
      listener: 'internal',
      settings,
    }),
  );
  const leading = FEATURES.flatMap(
    (feature) => feature.leadingRoutes?.({ listener: 'internal', settings }) ?? [],
  );
  const routes = [...leading, ...[...streams, call].map(routeOf)];
  const name = SCOPES.functions;
  return createResource('routes', name, { name, ...functionTable('internal', { routes }, settings) });
}
