/**
 * When an answer ends before its upload, Envoy ends the request at once. Over HTTP/1 the kernel then resets the
 * connection, and a client that is still writing may never read the answer: nginx turns a 401 into a 502. Over HTTP/2
 * the stream is reset, and what flow control has held back is lost. So envoy/linger.lua holds back the last piece of
 * such an answer for a moment, in which the rest gets out and Envoy discards what comes.
 *
 * Envoy's `delayed_close_timeout` is meant for this, but it also cuts the end off the replies to slow clients.
 */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, STEP_HEADERS } from '../../contract/headers.js';
import type { Route } from '../../generated/envoy/config/route/v3/Route.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { _xds_type_matcher_v3_Matcher_OnMatch as OnMatch } from '../../generated/xds/type/matcher/v3/Matcher.js';
import { headroomSettings } from '../admission.js';
import { TURNED_ON } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import type { MemoryBudget } from '../memory.js';
import { compositeFilter, headerLike, runningAll } from '../processors.js';
import { duration, extension, hasHeader, setHeader } from '../values.js';
import type { Feature } from './feature.js';
import { SHORT_BODY_DIGITS } from './unusual-requests.js';

const PAUSE_MS = 250;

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

function forUploads(on_match: OnMatch): HttpFilter {
  const predicate = [
    headerLike('content-length', String.raw`\d{${SHORT_BODY_DIGITS + 1},}`),
    headerLike(STEP_HEADERS.chunked),
    // Over HTTP/2, no header announces a body without a length.
    {
      and_matcher: {
        predicate: [headerLike(':method', 'P.*'), { not_matcher: headerLike('content-length') }],
      },
    },
  ];
  return compositeFilter(FILTERS.linger, {
    matcher_list: { matchers: [{ predicate: { or_matcher: { predicate } }, on_match }] },
  });
}

/** The holding listeners need it only for HTTP/2, since over HTTP/1 they let the other end close first. */
export function lingerFilter(memory: MemoryBudget, over_http1: boolean): HttpFilter {
  const script = luaScript('linger', { ...headroomSettings(memory), over_http1 });
  const linger = luaFilter(FILTERS.linger, { default_source_code: script });
  const details = extension(
    'fission.details',
    'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation',
    {
      mutations: { response_mutations: [{ append: setHeader(HEADERS.details, '%RESPONSE_CODE_DETAILS%') }] },
    },
  );
  return forUploads(runningAll([linger, details]));
}

export const lingering: Feature = {
  behindGates: [FILTERS.linger],
  filters: ({ settings }) => [{ ...lingerFilter(settings.memory, true), disabled: true }],
};
