/** How Envoy reaches the control plane. */
import { isIP } from 'node:net';
import { REPLICA_CLUSTER } from '../contract/clusters.js';
import type { Cluster } from '../generated/envoy/config/cluster/v3/Cluster.js';
import type { TransportSocket } from '../generated/envoy/config/core/v3/TransportSocket.js';
import type { SdsSecretConfig } from '../generated/envoy/extensions/transport_sockets/tls/v3/SdsSecretConfig.js';
import type { Secret } from '../generated/envoy/extensions/transport_sockets/tls/v3/Secret.js';
import type { HostPort } from '../lib/host-port.js';
import type { TlsFiles } from '../xds/mutual-tls.js';
import { encode, pack, toJson } from '../xds/protobuf.js';
import { createResource, type Resource } from '../xds/resource.js';
import { NO_CIRCUIT_BREAKERS } from './http-cluster.js';
import { CONTROL_PLANE_CLUSTER } from './names.js';
import { duration, extension, FROM_ADS, httpOptions, singleEndpoint } from './values.js';

export interface Link {
  address: HostPort;
  /** Whether `address` leads to any one of several control planes. */
  replicated: boolean;
  /** Envoy reloads rotated certificates only if it finds their paths in SDS files. `secretFiles` makes those. */
  tls?: TlsFiles & { secretsPrefix: string };
}

type LinkTls = NonNullable<Link['tls']>;

const DISCOVERY_RESPONSE = 'envoy.service.discovery.v3.DiscoveryResponse';

/**
 * A stream's window is also what Envoy queues for it before it pauses the caller. With the default of 16 MiB, a body
 * whose signature is being checked would be read ahead, and take three times its length.
 */
const PROCESSOR_WINDOW_BYTES = 256 * 1024;

const secretPath = ({ secretsPrefix }: LinkTls, name: string): string => `${secretsPrefix}.${name}.json`;

/** Files to write beside the bootstrap, by path. They hold paths, not keys. */
export function secretFiles({ address: { host }, tls }: Link): Map<string, unknown> {
  if (!tls) return new Map();
  const secrets: Record<string, Secret> = {
    identity: {
      tls_certificate: {
        certificate_chain: { filename: tls.certFile },
        private_key: { filename: tls.keyFile },
      },
    },
    authority: {
      validation_context: {
        trusted_ca: { filename: tls.caFile },
        match_typed_subject_alt_names: [
          { san_type: isIP(host) ? 'IP_ADDRESS' : 'DNS', matcher: { exact: host } },
        ],
      },
    },
  };
  return new Map(
    Object.entries(secrets).map(([name, secret]) => {
      const resources = [pack('envoy.extensions.transport_sockets.tls.v3.Secret', { name, ...secret })];
      return [secretPath(tls, name), toJson(DISCOVERY_RESPONSE, encode(DISCOVERY_RESPONSE, { resources }))];
    }),
  );
}

function mutualTls(tls: LinkTls): TransportSocket {
  const secret = (name: string): SdsSecretConfig => ({
    name,
    sds_config: { path_config_source: { path: secretPath(tls, name) }, resource_api_version: 'V3' },
  });
  return extension(
    'envoy.transport_sockets.tls',
    'envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext',
    {
      common_tls_context: {
        alpn_protocols: ['h2'],
        tls_params: { tls_maximum_protocol_version: 'TLSv1_3' },
        tls_certificate_sds_secret_configs: [secret('identity')],
        validation_context_sds_secret_config: secret('authority'),
      },
    },
  );
}

/**
 * Configuration, load reports and stats share one connection, and so one replica: hence a logical host.
 * Workers make connections of their own, so for them that replica gives its address; see `replicaResource`.
 */
export function controlPlaneClusters({ address, replicated, tls }: Link): Cluster[] {
  const connection_keepalive = { interval: duration(5000), timeout: duration(20_000) };
  const common = (name: string): Cluster => ({
    name,
    connect_timeout: duration(1000),
    circuit_breakers: NO_CIRCUIT_BREAKERS,
    transport_socket: tls && mutualTls(tls),
    typed_extension_protocol_options: httpOptions({
      explicit_http_config: {
        http2_protocol_options: {
          connection_keepalive,
          ...(name === REPLICA_CLUSTER && { initial_stream_window_size: { value: PROCESSOR_WINDOW_BYTES } }),
        },
      },
    }),
  });
  const direct = (name: string): Cluster => ({
    ...common(name),
    ...(!isIP(address.host) && { type: 'LOGICAL_DNS', dns_lookup_family: 'V4_PREFERRED' }),
    load_assignment: singleEndpoint(name, address),
  });
  const told: Cluster = {
    ...common(REPLICA_CLUSTER),
    type: 'EDS',
    eds_cluster_config: { eds_config: FROM_ADS },
  };
  return [direct(CONTROL_PLANE_CLUSTER), replicated ? told : direct(REPLICA_CLUSTER)];
}

/** Only the replica that configures an Envoy can wake its requests. `address` is that replica's own. */
export function replicaResource(address: HostPort): Resource {
  return createResource('endpoints', REPLICA_CLUSTER, singleEndpoint(REPLICA_CLUSTER, address));
}
