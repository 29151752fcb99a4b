import { isIP } from 'node:net';
import type { ClusterSpec, Upstream } from '../activator/context.js';
import { connectTimeoutMs } from '../activator/probe.js';
import { METADATA_NAMESPACE, MISS_CLUSTER } from '../activator/protocol.js';
import type { FissionFunction } from '../fission/objects.js';
import type { CircuitBreakers } from '../generated/envoy/config/cluster/v3/CircuitBreakers.js';
import type { Cluster } from '../generated/envoy/config/cluster/v3/Cluster.js';
import type { ClusterLoadAssignment } from '../generated/envoy/config/endpoint/v3/ClusterLoadAssignment.js';
import type { LbEndpoint } from '../generated/envoy/config/endpoint/v3/LbEndpoint.js';
import { formatHostPort, parseHostPort } from '../host-port.js';
import { createResource, type Resource } from '../xds/resource.js';
import { HTTP1 } from './http.js';
import { HEADER_LIMITS } from './limits.js';
import { HOLDING_LISTENER } from './names.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, FROM_ADS, httpOptions, socketAddress, textStruct } from './values.js';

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

/** The way to the hook. The request's Host becomes `from`, which tells the hook why it came. */
function holdingEndpoint(from: string): LbEndpoint {
  return {
    endpoint: {
      address: { envoy_internal_address: { server_listener_name: HOLDING_LISTENER } },
      hostname: from,
    },
    metadata: { filter_metadata: { [METADATA_NAMESPACE]: textStruct([['leads_to', HOLDING_LISTENER]]) } },
  };
}

function assignment(name: string, slot: string, upstreams: Upstream[]): ClusterLoadAssignment {
  const pods = upstreams.map(({ address, spelling }) => {
    const isBareIpv6 = isIP(spelling.slice(0, spelling.lastIndexOf(':'))) === 6;
    return {
      endpoint: {
        address: socketAddress(address),
        hostname: isBareIpv6 ? formatHostPort(address) : spelling,
      },
    };
  });
  return {
    cluster_name: name,
    // Load reports leave out endpoints that have no locality.
    endpoints: [
      { locality: { zone: 'pods' }, lb_endpoints: pods },
      { locality: { zone: HOLDING_LISTENER }, priority: 1, lb_endpoints: [holdingEndpoint(slot)] },
    ],
  };
}

function httpCluster(name: string, timeoutSeconds: number, reuseConnections: boolean): Cluster {
  const options = httpOptions({
    explicit_http_config: { http_protocol_options: HTTP1 },
    common_http_protocol_options: {
      idle_timeout: duration(IDLE_CONNECTION_MS),
      max_headers_count: { value: HEADER_LIMITS.count },
      max_response_headers_kb: { value: HEADER_LIMITS.kibibytes },
      // Unlike a route's timeout, this starts afresh with each attempt and covers the upload.
      max_stream_duration: duration(timeoutSeconds * 1000),
      ...(!reuseConnections && { max_requests_per_connection: { value: 1 } }),
    },
  });
  return {
    name,
    circuit_breakers: NO_CIRCUIT_BREAKERS,
    typed_extension_protocol_options: options,
  };
}

function functionCluster(
  name: string,
  slot: string,
  fn: FissionFunction,
  settings: DataPlaneSettings,
): Cluster {
  const isForSockets = name !== slot;
  const keepAliveSeconds = { value: Math.ceil(settings.tcpKeepAliveMs / 1000) };
  return {
    ...httpCluster(name, fn.streaming || isForSockets ? 0 : fn.timeoutSeconds, settings.reuseConnections),
    // Stats are by function, not by pod.
    alt_stat_name: `function.${fn.key}`,
    connect_timeout: duration(connectTimeoutMs(settings.dial)),
    ...(settings.tcpKeepAliveMs > 0 && {
      upstream_connection_options: {
        tcp_keepalive: { keepalive_time: keepAliveSeconds, keepalive_interval: keepAliveSeconds },
      },
    }),
  };
}

export function missClusterResource(): Resource {
  return createResource('cluster', MISS_CLUSTER, {
    ...httpCluster(MISS_CLUSTER, 0, true),
    load_assignment: {
      cluster_name: MISS_CLUSTER,
      endpoints: [{ lb_endpoints: [holdingEndpoint(MISS_CLUSTER)] }],
    },
  });
}

export function clusterResources(spec: ClusterSpec, settings: DataPlaneSettings): Resource[] {
  const { name } = spec;
  if (spec.kind === 'marker') return [createResource('cluster', name, { name, alt_stat_name: 'marker' })];
  const cluster = functionCluster(name, spec.slot, spec.fn, settings);
  if (spec.kind === 'shared') {
    const discovery: Cluster = {
      type: 'EDS',
      eds_cluster_config: { eds_config: FROM_ADS },
      lb_policy: 'LEAST_REQUEST',
    };
    return [
      createResource('cluster', name, { ...cluster, ...discovery }),
      createResource('endpoints', name, assignment(name, spec.slot, spec.upstreams)),
    ];
  }
  const { upstream } = spec;
  const resource = createResource('cluster', name, {
    ...cluster,
    load_assignment: assignment(name, spec.slot, [upstream]),
  });
  // Envoy tells a new control plane only names and versions, so the version names the pod.
  return [
    { ...resource, version: `${resource.version} ${formatHostPort(upstream.address)} ${upstream.spelling}` },
  ];
}

/** The pod that a cluster's version names, if it names one. */
export function upstreamInVersion(version: string): Upstream | undefined {
  const [, text = '', spelling] = version.split(' ');
  const address = parseHostPort(text);
  return address && isIP(address.host) && spelling ? { address, spelling } : undefined;
}
