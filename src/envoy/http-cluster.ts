/** What every cluster that carries callers' requests shares. */
import { HEADER_LIMITS } from '../contract/limits.js';
import type { CircuitBreakers } from '../generated/envoy/config/cluster/v3/CircuitBreakers.js';
import type { Cluster } from '../generated/envoy/config/cluster/v3/Cluster.js';
import type { HttpProtocolOptions } from '../generated/envoy/extensions/upstreams/http/v3/HttpProtocolOptions.js';
import { CONNECTION_BYTES } from './memory.js';
import { duration, httpOptions } from './values.js';

/** Node's HTTP server closes an idle connection after 5 s, and a request sent just then would be lost. */
const IDLE_CONNECTION_MS = 4000;
const UNLIMITED = { value: 2 ** 32 - 1 };

/** Admission and the activator set the limits. Envoy's defaults would refuse the 1,025th request. */
export const NO_CIRCUIT_BREAKERS: CircuitBreakers = {
  thresholds: [
    {
      max_connections: UNLIMITED,
      max_pending_requests: UNLIMITED,
      max_requests: UNLIMITED,
      max_retries: UNLIMITED,
    },
  ],
};

export function httpCluster(name: string, options: HttpProtocolOptions): Cluster {
  return {
    name,
    circuit_breakers: NO_CIRCUIT_BREAKERS,
    per_connection_buffer_limit_bytes: { value: CONNECTION_BYTES },
    typed_extension_protocol_options: httpOptions({
      ...options,
      common_http_protocol_options: {
        idle_timeout: duration(IDLE_CONNECTION_MS),
        max_headers_count: { value: HEADER_LIMITS.count },
        max_response_headers_kb: { value: HEADER_LIMITS.kibibytes },
        ...options.common_http_protocol_options,
      },
    }),
  };
}
