/**
 * A WebSocket's handshake waits for its grant in the listener that it came to. If it waited in the holding listener, the
 * socket would pass through both for as long as it is open, and take twice the memory. Only a retry and a refusal go there.
 */
import { HANDSHAKE_CLUSTER } from '../../contract/clusters.js';
import { FILTERS } from '../../contract/filters.js';
import { METADATA } from '../../contract/metadata.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { handshakeReport, hookFilter } from '../hook.js';
import { compositeFilter, filterByHeader, running, stateFilter } from '../processors.js';
import { extension } from '../values.js';
import type { Feature } from './feature.js';

/** It has no endpoints. A handshake reaches it only if the control plane has not answered. */
export function handshakeClusterResource(): Resource {
  return createResource('cluster', HANDSHAKE_CLUSTER, { name: HANDSHAKE_CLUSTER });
}

/** A matcher cannot see which cluster admission has chosen, so this notes it. The wrapper has the route matched first. */
function choiceFilter(): HttpFilter {
  return filterByHeader(
    FILTERS.choice,
    'upgrade',
    stateFilter(FILTERS.choice, METADATA.choice, '%UPSTREAM_CLUSTER%'),
  );
}

function waitingFilter(): HttpFilter {
  const input = extension('choice', 'envoy.extensions.matching.common_inputs.network.v3.FilterStateInput', {
    key: METADATA.choice,
  });
  const map = { [HANDSHAKE_CLUSTER]: running(hookFilter('handshake')) };
  return compositeFilter(FILTERS.handshakeHook, { matcher_tree: { input, exact_match_map: { map } } });
}

export const handshakes: Feature = {
  behindGates: [FILTERS.choice, FILTERS.handshakeHook, FILTERS.handshakeReport],
  filters: () =>
    [choiceFilter(), waitingFilter(), handshakeReport(FILTERS.handshakeReport)].map((filter) => ({
      ...filter,
      disabled: true,
    })),
};
