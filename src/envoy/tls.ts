/**
 * The TLS port: the public listener over again, with filter chains for each certificate.
 *
 * A certificate that Envoy rejects thus spoils only its own chains. Envoy drains a chain whenever it changes, so a
 * chain names nothing but its secrets. The hosts are in the listener's matcher, which can change without a drain.
 *
 * Envoy's selector `on_demand_secret` would need only one chain. But it keeps a secret for every name that any client
 * sends, cannot resume sessions, and makes a name's first handshake wait for the control plane.
 */
import { STEP_HEADERS } from '../contract/headers.js';
import type { FilterChain } from '../generated/envoy/config/listener/v3/FilterChain.js';
import type { HostPort } from '../lib/host-port.js';
import { typeUrl } from '../xds/protobuf.js';
import { createResource, type Resource } from '../xds/resource.js';
import type { Certificate } from './certificate-choice.js';
import { peerGroups } from './client-address.js';
import { operatorFilters } from './features/operator-filters.js';
import { CONNECTION_MANAGER, httpFilterChain, routerFilter } from './http.js';
import { listenerOf } from './listeners.js';
import { TLS_LISTENER } from './names.js';
import type { DataPlaneSettings } from './settings.js';
import { chainMatcher, chainName } from './tls-matcher.js';
import { secretsOf, transportSocket } from './tls-secrets.js';
import { defaultHeader, duration, extension, FROM_ADS, setHeader, socketAddress } from './values.js';

export interface TlsSettings {
  address: HostPort;
  folder: string;
}

/** How many certificates the heap has room for. */
export const mostCertificates = ({ memory, proxies }: DataPlaneSettings): number =>
  Math.floor(memory.tlsChains / peerGroups(proxies).length);

/**
 * Makes a chain's connection manager a resource of its own, which the chain only names. A listener that has been
 * replaced is kept until it has drained, and would otherwise hold a copy of the manager for each certificate.
 */
function withManagerApart(chain: FilterChain): { chain: FilterChain; manager: Resource } {
  const { typed_config } = chain.filters?.[0] ?? {};
  // A manager that differs gets another name, so that its chains drain as the plain port's do.
  const name = `manager/${createResource('filter', '', { typed_config }).version}`;
  const config_discovery = { config_source: FROM_ADS, type_urls: [typeUrl(CONNECTION_MANAGER)] };
  return {
    chain: { ...chain, filters: [{ name, config_discovery }] },
    manager: createResource('filter', name, { name, typed_config }),
  };
}

/**
 * Envoy accepts a listener before it has judged the managers that the listener names, and resets connections if it then
 * rejects one. So the operator's filters are in this chain too. The matcher never names it, but it can fail the whole listener.
 */
function filtersOnTrial(settings: DataPlaneSettings): FilterChain[] {
  if (settings.operatorFilters.length === 0) return [];
  const filters = operatorFilters.filters?.({ listener: 'public', settings }) ?? [];
  const chain = httpFilterChain('public', settings.clients, settings.memory.headers, [], {
    route_config: {},
    http_filters: [...filters, routerFilter([])],
  });
  return [{ ...chain, name: 'filters-on-trial' }];
}

function chainsOf(
  certificate: Certificate,
  groups: FilterChain[],
  settings: DataPlaneSettings,
): FilterChain[] {
  return groups.map((chain, group) => ({
    ...chain,
    name: chainName(certificate, group),
    filter_chain_match: undefined,
    transport_socket: transportSocket(certificate),
    transport_socket_connect_timeout: duration(settings.clients.headersMs),
  }));
}

/** The listener's version is a digest, a space, and the names of the certificates in use as JSON. */
export function certificatesInUse(versions: ReadonlyMap<string, string>): string[] | undefined {
  const names = /^\w+ (\[.*\])$/.exec(versions.get(TLS_LISTENER) ?? '')?.[1];
  return names === undefined ? undefined : (JSON.parse(names) as string[]);
}

/**
 * The first of `certificates` is for a name that none has. Those `onTrial` get chains to which no connection is
 * sent, so that Envoy judges them before they can take a host from another.
 */
export function tlsResources(
  address: HostPort,
  certificates: [Certificate, ...Certificate[]],
  onTrial: Certificate[],
  settings: DataPlaneSettings,
): Resource[] {
  const plain = listenerOf('public', settings, [
    { append: setHeader('x-forwarded-proto', 'https') },
    // A trusted proxy may have said already that its own client came without TLS.
    { append: defaultHeader(STEP_HEADERS.scheme, 'https') },
  ]);
  // The plain listener has a chain for each group of peers.
  const parts = (plain.filter_chains ?? []).map(withManagerApart);
  const groups = parts.map(({ chain }) => chain);
  const all = [...certificates, ...onTrial];
  const inspector = 'envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector';
  const listener = createResource('listener', TLS_LISTENER, {
    ...plain,
    name: TLS_LISTENER,
    address: socketAddress(address),
    listener_filters: [
      ...(plain.listener_filters ?? []),
      // By default each connection gets a buffer for the longest handshake at once. This one grows as it is needed.
      extension('envoy.filters.listener.tls_inspector', inspector, {
        initial_read_buffer_size: { value: 2048 },
      }),
    ],
    filter_chain_matcher: chainMatcher(certificates, groups),
    filter_chains: [
      ...all.flatMap((certificate) => chainsOf(certificate, groups, settings)),
      ...filtersOnTrial(settings),
    ],
  });
  const secrets = all.flatMap((one) => secretsOf(one, certificates));
  const inUse = JSON.stringify(certificates.map(({ name }) => name));
  const managers = parts.map(({ manager }) => manager);
  return [...secrets, ...managers, { ...listener, version: `${listener.version} ${inUse}` }];
}
