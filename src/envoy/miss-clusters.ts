/** The clusters of a request that has found no pod. The first two lead to the holding listeners, which are inside Envoy. */
import { LINGERING_MISS_CLUSTER, MISS_CLUSTER, UNGRANTED_CLUSTER } from '../contract/clusters.js';
import { createResource, type Resource } from '../xds/resource.js';
import { retryIdFilter } from './attempts.js';
import { httpCluster } from './http-cluster.js';
import { HTTP1, http2Options, withCodec } from './http.js';
import { PIPE_BYTES, type MemoryBudget } from './memory.js';
import { HOLDING_LISTENER, LINGERING_LISTENER } from './names.js';
import { duration } from './values.js';

/**
 * Envoy closes an HTTP/2 connection on which 250 streams were reset early, which would fail the other callers on it. So
 * each connection carries fewer requests than that.
 */
const REQUESTS_PER_CONNECTION = 64;

/** A connection inside Envoy is cheap to make again, and those that a burst leaves behind would keep much memory. */
const IDLE_CONNECTION_MS = 100;

function missResource(name: string, listener: string, memory: MemoryBudget): Resource {
  const endpoint = {
    address: { envoy_internal_address: { server_listener_name: listener } },
    hostname: MISS_CLUSTER,
  };
  return createResource('cluster', name, {
    ...httpCluster(name, {
      // A request keeps its protocol, because over HTTP/2 a pod that closes with a full buffer loses its last bytes.
      use_downstream_protocol_config: {
        // A gRPC call that waits for its pod must keep its trailers, even if it came as gRPC-Web over HTTP/1.1.
        http_protocol_options: { ...HTTP1, enable_trailers: true },
        http2_protocol_options: http2Options(memory),
      },
      http_filters: withCodec([retryIdFilter()]),
      common_http_protocol_options: {
        max_requests_per_connection: { value: REQUESTS_PER_CONNECTION },
        idle_timeout: duration(IDLE_CONNECTION_MS),
      },
    }),
    per_connection_buffer_limit_bytes: { value: PIPE_BYTES },
    load_assignment: { cluster_name: name, endpoints: [{ lb_endpoints: [{ endpoint }] }] },
  });
}

export function missClusterResources(memory: MemoryBudget): Resource[] {
  return [
    missResource(MISS_CLUSTER, HOLDING_LISTENER, memory),
    missResource(LINGERING_MISS_CLUSTER, LINGERING_LISTENER, memory),
    createResource('cluster', UNGRANTED_CLUSTER, { name: UNGRANTED_CLUSTER }),
  ];
}
