/**
 * A WebSocket's handshake waits for its grant in the listener that it came to. If it waited in the holding listener, the
 * socket would pass through both for as long as it is open, and take twice the memory. Only a retry and a refusal go there.
 */
import { UNGRANTED_CLUSTER } from '../../contract/clusters.js';
import { FILTERS } from '../../contract/filters.js';
import { HANDSHAKE_HEADERS } from '../../contract/headers.js';
import { METADATA } from '../../contract/metadata.js';
import type { TypedExtensionConfig } from '../../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { _xds_type_matcher_v3_Matcher_OnMatch as OnMatch } from '../../generated/xds/type/matcher/v3/Matcher.js';
import { handshakeReport, hookFilter } from '../hook.js';
import { compositeFilter, filterByHeader, running, runningAll, stateFilter } from '../processors.js';
import { OUTSIDE_HTTP_METRICS } from '../series.js';
import { extension, setHeader } from '../values.js';
import type { Feature } from './feature.js';

/**
 * A matcher cannot see which cluster admission has chosen, so this notes it. The wrapper has the route matched first. It
 * also takes the handshake out of `http_requests_*`, before it waits.
 */
function choiceFilter(): HttpFilter {
  const notes = {
    [METADATA.choice]: '%UPSTREAM_CLUSTER%',
    [METADATA.waitedOn]: '%ROUTE_NAME%',
    [METADATA.series]: OUTSIDE_HTTP_METRICS,
  };
  return filterByHeader(FILTERS.choice, 'upgrade', stateFilter(FILTERS.choice, notes));
}

/** Takes the action only for a handshake that needs a grant. */
function forWaiters(name: string, action: OnMatch): HttpFilter {
  const input = extension('choice', 'envoy.extensions.matching.common_inputs.network.v3.FilterStateInput', {
    key: METADATA.choice,
  });
  const map = { [UNGRANTED_CLUSTER]: action };
  return compositeFilter(name, { matcher_tree: { input, exact_match_map: { map } } });
}

/** These set the headers that the hook has answered with, and have admission run again. */
function grantedFilters(): TypedExtensionConfig[] {
  const request_mutations = HANDSHAKE_HEADERS.map((name) => ({
    append: setHeader(name, `%DYNAMIC_METADATA(${METADATA.hookHeaders}:${name})%`),
  }));
  const type = 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation';
  return [
    extension(FILTERS.granted, type, { mutations: { request_mutations } }),
    stateFilter(FILTERS.granted, {}, true),
  ];
}

export const handshakes: Feature = {
  behindGates: [FILTERS.choice, FILTERS.handshakeHook, FILTERS.granted, FILTERS.handshakeReport],
  filters: () =>
    [
      choiceFilter(),
      forWaiters(FILTERS.handshakeHook, running(hookFilter('handshake'))),
      forWaiters(FILTERS.granted, runningAll(grantedFilters())),
      handshakeReport(FILTERS.handshakeReport),
    ].map((filter) => ({
      ...filter,
      disabled: true,
    })),
};
