import { isIP } from 'node:net';
import { attemptsCluster, LINGERING_MISS_CLUSTER, MISS_CLUSTER } from '../contract/clusters.js';
import { METADATA } from '../contract/metadata.js';
import { STICKY } from '../contract/sticky.js';
import { isSticky } from '../fission/admission.js';
import { connectTimeoutMs } from '../fission/dialling.js';
import { executorAddressOf } from '../fission/executor-address.js';
import type { FissionFunction } from '../fission/objects.js';
import type { Cluster } from '../generated/envoy/config/cluster/v3/Cluster.js';
import type { ClusterLoadAssignment } from '../generated/envoy/config/endpoint/v3/ClusterLoadAssignment.js';
import type { HttpProtocolOptions } from '../generated/envoy/extensions/upstreams/http/v3/HttpProtocolOptions.js';
import { digest } from '../lib/digest.js';
import { formatHostPort, parseHostPort } from '../lib/host-port.js';
import { createResource, type Resource } from '../xds/resource.js';
import { attemptMetadata, RETRY_UNREAD } from './attempts.js';
import type { ClusterSpec, Upstream } from './cluster-spec.js';
import { idleMsOf } from './features/streaming.js';
import { httpCluster, NO_CIRCUIT_BREAKERS } from './http-cluster.js';
import { HTTP1, POD_HTTP2 } from './http.js';
import { SOCKET_BYTES } from './memory.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, extension, FROM_ADS, httpOptions, socketAddress, textStruct } from './values.js';

/** A request with a sticky key names its pod in its metadata. A request without one may go to any pod. */
const BY_STICKY_KEY: Cluster = {
  lb_subset_config: { fallback_policy: 'ANY_ENDPOINT', subset_selectors: [{ keys: [STICKY.subsetKey] }] },
};

function assignment(name: string, upstreams: Upstream[], hasSubsets = false): ClusterLoadAssignment {
  const pods = upstreams.map(({ address, executorAddress }) => {
    const isBareIpv6 = isIP(executorAddress.slice(0, executorAddress.lastIndexOf(':'))) === 6;
    return {
      endpoint: {
        address: socketAddress(address),
        hostname: isBareIpv6 ? formatHostPort(address) : executorAddress,
      },
      ...(hasSubsets && {
        metadata: {
          filter_metadata: {
            [METADATA.subset]: textStruct([[STICKY.subsetKey, executorAddressOf(address)]]),
          },
        },
      }),
    };
  });
  return {
    cluster_name: name,
    // Load reports leave out endpoints that have no locality.
    endpoints: [{ locality: { zone: 'pods' }, lb_endpoints: pods }],
  };
}

function protocolOptions({ protocol }: FissionFunction): HttpProtocolOptions {
  // Express sends both a Content-Length and chunks when it copies another reply's headers. Envoy then goes by the
  // chunks.
  const http1 = { http_protocol_options: { ...HTTP1, allow_chunked_length: true } };
  // Until it has read a pod's settings, Envoy opens this many streams on a connection. Few servers allow fewer.
  const http2 = { http2_protocol_options: { ...POD_HTTP2, max_concurrent_streams: { value: 100 } } };
  return { explicit_http_config: protocol === 'h2c' ? http2 : http1 };
}

function functionCluster(
  name: string,
  timeoutSeconds: number,
  fn: FissionFunction,
  settings: DataPlaneSettings,
): Cluster {
  const keepAliveSeconds = { value: Math.ceil(settings.tcpKeepAliveMs / 1000) };
  return {
    ...httpCluster(name, {
      ...protocolOptions(fn),
      common_http_protocol_options: {
        // Unlike a route's timeout, this starts afresh with each attempt and covers the upload.
        max_stream_duration: duration(timeoutSeconds * 1000),
        ...(!settings.reuseConnections && { max_requests_per_connection: { value: 1 } }),
      },
    }),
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

/**
 * The composite cluster that a request is sent to: first the pod's cluster, and for a retry `miss`. If `miss` were a
 * second priority of the pod's cluster instead, the retry would run under the pod's timer and count against its cap.
 */
function attemptsResource(
  pod: string,
  miss: string,
  counted: string,
  timeoutSeconds: number,
  fn: FissionFunction,
  settings: DataPlaneSettings,
): Resource {
  const name = attemptsCluster(pod);
  const idleMs = idleMsOf(fn, settings);
  return createResource('cluster', name, {
    name,
    alt_stat_name: `function.${fn.key}`,
    circuit_breakers: NO_CIRCUIT_BREAKERS,
    lb_policy: 'CLUSTER_PROVIDED',
    cluster_type: extension(
      'envoy.clusters.composite',
      'envoy.extensions.clusters.composite.v3.ClusterConfig',
      {
        clusters: [{ name: pod }, { name: miss }],
      },
    ),
    metadata: attemptMetadata(counted, timeoutSeconds, fn.protocol),
    // A cluster's retry policy takes the place of the route's.
    ...(fn.protocol === 'h2c' && {
      typed_extension_protocol_options: httpOptions({
        explicit_http_config: { http2_protocol_options: {} },
        retry_policy: { ...RETRY_UNREAD, per_try_idle_timeout: idleMs ? duration(idleMs) : undefined },
      }),
    }),
  });
}

function sentinelResource(name: string, envoys: string[] | undefined): Resource {
  const resource = createResource('cluster', name, { name, alt_stat_name: 'sentinel' });
  // The list of Envoys is part of the version, since the xDS server reconsiders who gets a resource only when its
  // version changes.
  return envoys ? { ...resource, envoys, version: digest(JSON.stringify(envoys), 16) } : resource;
}

export function clusterResources(spec: ClusterSpec, settings: DataPlaneSettings): Resource[] {
  const { name } = spec;
  if (spec.kind === 'sentinel') return [sentinelResource(name, spec.envoys)];
  const { fn, counted } = spec;
  const isTwin = name !== counted;
  const timeoutSeconds = isTwin || fn.streaming ? 0 : fn.timeoutSeconds;
  // A retry may be that of an upload, so it goes to the lingering listener. Those of WebSockets and of all `streaming`
  // calls do not, since lingering would delay their end.
  const miss = isTwin || fn.streaming ? MISS_CLUSTER : LINGERING_MISS_CLUSTER;
  const cluster = {
    ...functionCluster(name, timeoutSeconds, fn, settings),
    ...(isTwin && { per_connection_buffer_limit_bytes: { value: SOCKET_BYTES } }),
  };
  // The composite cluster is sent first, since admission uses it as soon as the pod's cluster exists.
  const attempts = attemptsResource(name, miss, counted, timeoutSeconds, fn, settings);
  if (spec.kind === 'shared') {
    const discovery: Cluster = {
      type: 'EDS',
      eds_cluster_config: { eds_config: FROM_ADS },
      lb_policy: 'LEAST_REQUEST',
      ...(isSticky(fn) && BY_STICKY_KEY),
    };
    return [
      attempts,
      createResource('cluster', name, { ...cluster, ...discovery }),
      createResource('endpoints', name, assignment(name, spec.upstreams, isSticky(fn))),
    ];
  }
  const { upstream } = spec;
  const resource = createResource('cluster', name, {
    ...cluster,
    load_assignment: assignment(name, [upstream]),
  });
  // Envoy tells a new control plane only names and versions, so the version names the pod.
  return [
    attempts,
    {
      ...resource,
      version: `${resource.version} ${formatHostPort(upstream.address)} ${upstream.executorAddress}`,
    },
  ];
}

/** The pod that a cluster's version names, if it names one. */
export function upstreamInVersion(version: string): Upstream | undefined {
  const [, text = '', executorAddress] = version.split(' ');
  const address = parseHostPort(text);
  return address && isIP(address.host) && executorAddress ? { address, executorAddress } : undefined;
}
