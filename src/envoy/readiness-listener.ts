/**
 * A port for the readiness probe alone. The kernel queues a port's new connections in order, so on the public port a probe
 * waits behind every caller of a flood. Envoy opens this port once it has its first configuration, answers 503 on it once
 * it is told to drain, and closes it with the others.
 *
 * The overload manager applies here too. A listener that bypassed it would need a cap of its own on connections, and
 * whoever filled that small cap could make the pod unready.
 */
import type { Listener } from '../generated/envoy/config/listener/v3/Listener.js';
import type { HostPort } from '../lib/host-port.js';
import { CONNECTION_MANAGER } from './http.js';
import { duration, extension, socketAddress } from './values.js';

const NAME = 'readiness';
const REQUEST_KIB = 8;
const PATIENCE = duration(10_000);

export function readinessListener(address: HostPort): Listener {
  const manager = extension('envoy.filters.network.http_connection_manager', CONNECTION_MANAGER, {
    stat_prefix: NAME,
    codec_type: 'HTTP1',
    max_request_headers_kb: { value: REQUEST_KIB },
    common_http_protocol_options: { idle_timeout: PATIENCE, max_requests_per_connection: { value: 1 } },
    request_timeout: PATIENCE,
    stream_idle_timeout: PATIENCE,
    delayed_close_timeout: duration(0),
    // Every other path gets 404.
    route_config: {},
    http_filters: [
      extension(
        'envoy.filters.http.health_check',
        'envoy.extensions.filters.http.health_check.v3.HealthCheck',
        {
          pass_through_mode: { value: false },
          headers: [{ name: ':path', string_match: { exact: '/readyz' } }],
        },
      ),
      extension('envoy.filters.http.router', 'envoy.extensions.filters.http.router.v3.Router', {}),
    ],
  });
  return {
    name: NAME,
    address: socketAddress(address),
    traffic_direction: 'INBOUND',
    // The workers share one socket, so the first that is free takes the probe.
    enable_reuse_port: { value: false },
    max_connections_to_accept_per_socket_event: { value: 16 },
    per_connection_buffer_limit_bytes: { value: REQUEST_KIB * 1024 },
    filter_chains: [{ filters: [manager] }],
  };
}
