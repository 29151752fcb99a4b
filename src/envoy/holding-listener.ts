/** The listener inside Envoy where a request waits, in the hook, when no pod has room or its dial has failed. */
import { CALLER_HEADERS, HEADERS, METADATA_NAMESPACE, NODE_ATTRIBUTE } from '../activator/protocol.js';
import type { Route } from '../generated/envoy/config/route/v3/Route.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { createResource, type Resource } from '../xds/resource.js';
import { HOLD_REPORT } from './access-log.js';
import { admittingAction, admittingTable } from './forwarding.js';
import { httpFilterChain, routerFilter } from './http.js';
import { HOLDING_LISTENER, STEP_HEADERS } from './names.js';
import { controlPlaneService } from './processors.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, extension, setHeader } from './values.js';

/** The most that Envoy allows. The activator has the real deadlines. */
const LONGEST_HOLD_MS = 3_600_000;

function hookFilter(): HttpFilter {
  const shown = [
    ':authority',
    'upgrade',
    HEADERS.functionName,
    HEADERS.functionNamespace,
    HEADERS.ticket,
    ...CALLER_HEADERS,
  ];
  return extension('fission.hook', 'envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor', {
    grpc_service: controlPlaneService('hook'),
    // Waiting for trailers, which never come, keeps the stream open until the request ends.
    processing_mode: {
      request_header_mode: 'SEND',
      response_header_mode: 'SKIP',
      response_trailer_mode: 'SEND',
    },
    message_timeout: duration(LONGEST_HOLD_MS),
    // A running request must outlive the control plane. A waiting one has no pass, and meets the error route.
    failure_mode_allow: true,
    forward_rules: { allowed_headers: { patterns: shown.map((exact) => ({ exact })) } },
    request_attributes: [NODE_ATTRIBUTE],
    metadata_options: { receiving_namespaces: { untyped: [METADATA_NAMESPACE] } },
  });
}

/** Puts the hook's ticket on an attempt that leads back here, and on no other. */
function ticketFilters(): HttpFilter[] {
  const leadsBack = `'${METADATA_NAMESPACE}' in xds.upstream_host_metadata.filter_metadata`;
  const ticket = `%CEL(${leadsBack} ? metadata.filter_metadata['${METADATA_NAMESPACE}']['ticket'] : '')%`;
  return [
    extension('fission.ticket', 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {
      mutations: {
        request_mutations: [{ remove: HEADERS.ticket }, { append: setHeader(HEADERS.ticket, ticket) }],
      },
    }),
  ];
}

export function holdingListenerResource(settings: DataPlaneSettings): Resource {
  const routes: Route[] = [
    {
      match: { prefix: '', headers: [{ name: HEADERS.pass, present_match: true }] },
      route: admittingAction(),
      response_headers_to_add: settings.observation.accessLog ? [HOLD_REPORT] : [],
    },
    {
      match: { prefix: '' },
      direct_response: { status: 503, body: { inline_string: "the router's control plane did not answer" } },
      response_headers_to_add: [setHeader(HEADERS.error, 'control_plane_unavailable')],
    },
  ];
  // Its only client is Envoy, which closes idle connections by itself.
  const chain = httpFilterChain(HOLDING_LISTENER, { headersMs: 0, idleMs: 0 }, [], {
    route_config: admittingTable(routes, [HEADERS.pass, STEP_HEADERS.proto], settings),
    http_filters: [hookFilter(), routerFilter(ticketFilters())],
  });
  return createResource('listener', HOLDING_LISTENER, {
    name: HOLDING_LISTENER,
    internal_listener: {},
    filter_chains: [chain],
  });
}
