/**
 * When an answer ends before its upload, Envoy closes the connection at once. The kernel then resets it, and a client
 * that is still writing may never read the answer: nginx turns a 401 into a 502. So envoy/linger.lua sends the headers,
 * and holds back the last piece for a moment, in which Envoy discards what comes.
 *
 * Envoy's `delayed_close_timeout` is meant for this, but it also cuts the end off the replies to slow clients.
 */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, STEP_HEADERS } from '../../contract/headers.js';
import type { Route } from '../../generated/envoy/config/route/v3/Route.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { headroomSettings } from '../admission.js';
import { TURNED_ON } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import { compositeFilter, ifHeader, running } from '../processors.js';
import { duration, extension, hasHeader } from '../values.js';
import type { Feature } from './feature.js';

const PAUSE_MS = 250;

/** A body below 10,000 bytes comes in one write, so its sender is reading by the time of the reset. */
const LONG = String.raw`\d{5,}`;

/** For the holding listener: the route that the script calls, and the filter that delays its answer. */
export const PAUSE_ROUTE: Route = {
  match: { prefix: '', headers: [hasHeader(HEADERS.pause)] },
  direct_response: { status: 204 },
  typed_per_filter_config: { [FILTERS.pause]: TURNED_ON },
};

export function pauseFilter(): HttpFilter {
  const delay = { fixed_delay: duration(PAUSE_MS), percentage: { numerator: 100 } };
  return {
    ...extension(FILTERS.pause, 'envoy.extensions.filters.http.fault.v3.HTTPFault', { delay }),
    disabled: true,
  };
}

export const lingering: Feature = {
  filters({ settings }) {
    const script = luaScript('linger', headroomSettings(settings.memory));
    const { name, typed_config } = luaFilter(FILTERS.linger, { default_source_code: script });
    const linger = running({ name, typed_config });
    const matchers = [ifHeader('content-length', linger, LONG), ifHeader(STEP_HEADERS.chunked, linger)];
    return [compositeFilter(FILTERS.linger, { matcher_list: { matchers } })];
  },
};
