/** The public and the internal listener. Nothing in them depends on triggers, since a change would drain them. */
import { STEP_HEADERS } from '../contract/headers.js';
import type { ClientLimits } from '../contract/limits.js';
import type { HeaderMutation } from '../generated/envoy/config/common/mutation_rules/v3/HeaderMutation.js';
import type { SocketOption } from '../generated/envoy/config/core/v3/SocketOption.js';
import type { Listener } from '../generated/envoy/config/listener/v3/Listener.js';
import type { HttpConnectionManager } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpConnectionManager.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { ScopedRoutes } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/ScopedRoutes.js';
import type { ListenerName } from '../routing/model.js';
import { createResource, type Resource } from '../xds/resource.js';
import { peerGroups, proxyFilters, type PeerGroup } from './client-address.js';
import { failureLog } from './failure-log.js';
import type { ListenerContext } from './features/feature.js';
import { FEATURES } from './features/index.js';
import { withTicks } from './features/request-counters.js';
import { ANY_OTHER_REPLY } from './features/responses.js';
import { tracer, tracingUpstreamFilters } from './features/tracing.js';
import { eitherVersion, http2Options, httpFilterChain, routerFilter } from './http.js';
import { localReplies } from './local-replies.js';
import { clientBytes } from './memory.js';
import { malformedRequestLog } from './parse-failure-log.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, FROM_ADS, socketAddress } from './values.js';

/** The same for both listeners, so that they share one subscription. */
const SCOPED_ROUTES: ScopedRoutes = {
  name: 'routes',
  scope_key_builder: { fragments: [{ header_value_extractor: { name: STEP_HEADERS.scope, index: 0 } }] },
  rds_config_source: FROM_ADS,
  scoped_rds: { scoped_rds_config_source: FROM_ADS },
};

const filtersOf = (context: ListenerContext): HttpFilter[] =>
  FEATURES.flatMap((feature) => feature.filters?.(context) ?? []);

/** The names of the filters that exist for a request only if its first route turns them on. */
export function optionalFilters(context: ListenerContext): string[] {
  return filtersOf(context).flatMap(({ name = '', disabled }) => (disabled ? name : []));
}

function managerOf(context: ListenerContext): HttpConnectionManager {
  const { listener, settings } = context;
  const logs = [
    ...FEATURES.flatMap((feature) => feature.accessLogs?.(context) ?? []),
    malformedRequestLog(),
    ...(settings.tracing.collector ? [failureLog(listener)] : []),
  ];
  return {
    ...(listener === 'public' && eitherVersion(http2Options(settings.memory))),
    drain_timeout: duration(settings.memory.drainMs),
    scoped_routes: SCOPED_ROUTES,
    http_filters: [...filtersOf(context), routerFilter(tracingUpstreamFilters(settings.tracing))],
    local_reply_config: localReplies(
      settings.memory,
      FEATURES.flatMap((feature) => feature.localReplies?.(context) ?? []),
      listener === 'public' ? [ANY_OTHER_REPLY] : [],
    ),
    ...(listener === 'public' ? withTicks(logs) : { access_log: logs }),
    ...tracer(listener, settings.tracing),
  };
}

/**
 * How long a client may take for its PROXY header and its first TLS message. This timer never shrinks, so a crowd that
 * stalls there keeps new connections waiting for this long.
 */
const GREETING_MS = 2000;

const TCP = 6;

/** The socket options by which Linux deals with a client that sends nothing, or takes none of its reply. */
function stallOptions({ stallMs }: ClientLimits): SocketOption[] {
  const options = [
    // The kernel closes the connection. Envoy has no timer for the last bytes of a reply.
    { description: 'TCP_USER_TIMEOUT', name: 18, int_value: stallMs },
    // The kernel would otherwise queue megabytes for each client. They count against the container, unseen by Envoy.
    { description: 'TCP_NOTSENT_LOWAT', name: 25, int_value: 64 * 1024 },
    // The kernel keeps a silent new connection for a second. A crowd that has connected would otherwise send all at once.
    { description: 'TCP_DEFER_ACCEPT', name: 9, int_value: 1 },
  ];
  return process.platform === 'linux'
    ? options.map((option) => ({ ...option, level: TCP, state: 'STATE_PREBIND' }))
    : [];
}

/** `more` are early mutations that run after all others. */
export function listenerOf(
  listener: ListenerName,
  settings: DataPlaneSettings,
  more: HeaderMutation[] = [],
): Listener {
  const context = { listener, settings };
  const early = FEATURES.flatMap((feature) => feature.earlyMutations?.(context) ?? []);
  const isPublic = listener === 'public';
  const groups: PeerGroup[] = isPublic ? peerGroups(settings.proxies) : [{ mutations: [], manager: {} }];
  return {
    name: listener,
    address: socketAddress(settings.addresses[listener]),
    traffic_direction: 'INBOUND',
    // A flood of new connections must not all take memory before the first of them is refused.
    max_connections_to_accept_per_socket_event: { value: 16 },
    // The kernel's choice would leave one worker with most of a proxy's few, lasting connections.
    connection_balance_config: { exact_balance: {} },
    socket_options: stallOptions(settings.clients),
    listener_filters: isPublic ? proxyFilters(settings.proxies) : [],
    listener_filters_timeout: duration(GREETING_MS),
    filter_chains: groups.map(({ match, mutations, manager }) => ({
      filter_chain_match: match,
      ...httpFilterChain(
        listener,
        settings.clients,
        settings.memory.headers,
        [...early, ...mutations, ...more],
        {
          ...managerOf(context),
          ...manager,
        },
      ),
    })),
    per_connection_buffer_limit_bytes: { value: clientBytes(settings.memory) },
  };
}

export function listenerResource(listener: ListenerName, settings: DataPlaneSettings): Resource {
  return createResource('listener', listener, listenerOf(listener, settings));
}
