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
import { randomUUID } from 'node:crypto';
import type { CidrRange } from '../generated/envoy/config/core/v3/CidrRange.js';
import type { TransportSocket } from '../generated/envoy/config/core/v3/TransportSocket.js';
import type { FilterChain } from '../generated/envoy/config/listener/v3/FilterChain.js';
import type { FilterChainMatch } from '../generated/envoy/config/listener/v3/FilterChainMatch.js';
import type {
  _xds_type_matcher_v3_Matcher_MatcherList_Predicate as Predicate,
  _xds_type_matcher_v3_Matcher_OnMatch as OnMatch,
} from '../generated/xds/type/matcher/v3/Matcher.js';
import { digest } from '../lib/digest.js';
import type { HostPort } from '../lib/host-port.js';
import { quote } from '../routing/expression.js';
import { typeUrl } from '../xds/protobuf.js';
import { createResource, type Resource } from '../xds/resource.js';
import { certificatesByHost, twinOf, type Certificate } from './certificate-choice.js';
import { peerGroups } from './client-address.js';
import { operatorFilters } from './features/operator-filters.js';
import { CONNECTION_MANAGER, httpFilterChain, routerFilter } from './http.js';
import { listenerOf } from './listeners.js';
import { TLS_LISTENER } from './names.js';
import type { DataPlaneSettings } from './settings.js';
import { defaultHeader, duration, extension, FROM_ADS, setHeader, socketAddress } from './values.js';

export interface TlsSettings {
  address: HostPort;
  folder: string;
}

const INPUTS = 'envoy.extensions.matching.common_inputs.network.v3';
/** The TLS inspector gives the name in lower case. */
const SERVER_NAME = extension('sni', `${INPUTS}.ServerNameInput`, {});

/** How many certificates the heap has room for. */
export const mostCertificates = ({ memory, proxies }: DataPlaneSettings): number =>
  Math.floor(memory.tlsChains / peerGroups(proxies).length);

const ownSecret = ({ name }: { name: string }): string => `certificate/${name}`;
const twinSecret = ({ name }: Certificate): string => `twin/${name}`;
const chainName = ({ name }: Certificate, peerGroup: number): string => `${name}/${peerGroup}`;

/**
 * Envoy accepts unread a secret that is the same as its last, even if it rejected that one. So each control plane puts
 * a line of its own before the chain, where PEM allows any text. The line does not count for the version.
 */
const PREAMBLE = `Sent by the control plane ${randomUUID()}\n`;

export function secretResource(
  { chain, key, ...certificate }: Certificate,
  name = ownSecret(certificate),
): Resource {
  const resource = createResource('secret', name, {
    name,
    tls_certificate: {
      certificate_chain: { inline_string: PREAMBLE + chain },
      private_key: { inline_string: key },
    },
  });
  return { ...resource, version: digest(name + chain + key, 16) };
}

/** A certificate without a twin stands in for one, so that its chain stays the same when a twin comes or goes. */
function twinResource(certificate: Certificate, all: Certificate[]): Resource {
  const twin = twinOf(certificate, all) ?? certificate;
  // Envoy judges the twin by itself first. A bad one is thus withdrawn before it can spoil this chain.
  return {
    ...secretResource(twin, twinSecret(certificate)),
    needs: [{ type: 'secret', name: ownSecret(twin) }],
  };
}

function transportSocket(certificate: Certificate): TransportSocket {
  const secrets = [ownSecret(certificate), twinSecret(certificate)];
  return extension(
    'envoy.transport_sockets.tls',
    'envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext',
    {
      common_tls_context: {
        tls_certificate_sds_secret_configs: secrets.map((name) => ({ name, sds_config: FROM_ADS })),
        alpn_protocols: ['h2', 'http/1.1'],
      },
      // Within a chain Envoy compares names by their letter case, and would otherwise overlook the twin.
      full_scan_certs_on_sni_mismatch: { value: true },
    },
  );
}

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
 * rejects one. So the operator's filters are in this chain too, which gets no connection and fails the whole listener.
 */
function filtersOnTrial(settings: DataPlaneSettings): FilterChain {
  const filters = operatorFilters.filters?.({ listener: 'public', settings }) ?? [];
  return httpFilterChain('public', settings.clients, settings.memory.headers, [], {
    route_config: {},
    http_filters: [...filters, routerFilter([])],
  });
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

/** Envoy rejects a matcher that is empty. */
function firstOf(cases: [Predicate, OnMatch][], otherwise: OnMatch | undefined): OnMatch | undefined {
  if (cases.length === 0) return otherwise;
  const matchers = cases.map(([predicate, on_match]) => ({ predicate, on_match }));
  return { matcher: { matcher_list: { matchers }, on_no_match: otherwise } };
}

function byServerName(byHost: Map<string, Certificate>, fallback: Certificate, peerGroup: number): OnMatch {
  const chainOf = (certificate: Certificate): OnMatch => ({
    action: extension('chain', 'google.protobuf.StringValue', { value: chainName(certificate, peerGroup) }),
  });
  const exact: [string, OnMatch][] = [];
  const wildcards: [Predicate, OnMatch][] = [];
  for (const [host, certificate] of byHost) {
    if (!host.startsWith('*')) exact.push([host, chainOf(certificate)]);
    else {
      const value_match = { safe_regex: { google_re2: {}, regex: `[^.]+${quote(host.slice(1))}` } };
      wildcards.push([{ single_predicate: { input: SERVER_NAME, value_match } }, chainOf(certificate)]);
    }
  }
  const on_no_match = firstOf(wildcards, chainOf(fallback)) ?? {};
  if (exact.length === 0) return on_no_match;
  const exact_match_map = { map: Object.fromEntries(exact) };
  return { matcher: { matcher_tree: { input: SERVER_NAME, exact_match_map }, on_no_match } };
}

/** A listener with a matcher ignores its chains' own matches, so the matcher must say what they say. */
function peerPredicate(match: FilterChainMatch): Predicate {
  const within = (
    input: 'DirectSourceIPInput' | 'SourceIPInput',
    cidr_ranges: CidrRange[] = [],
  ): Predicate[] => {
    const type = 'envoy.extensions.matching.input_matchers.ip.v3.Ip';
    const custom_match = extension('ranges', type, { cidr_ranges, stat_prefix: 'peers' });
    const single_predicate = { input: extension(input, `${INPUTS}.${input}`, {}), custom_match };
    return cidr_ranges.length > 0 ? [{ single_predicate }] : [];
  };
  const predicate = [
    ...within('DirectSourceIPInput', match.direct_source_prefix_ranges),
    ...within('SourceIPInput', match.source_prefix_ranges),
  ];
  return predicate.length > 1 ? { and_matcher: { predicate } } : { ...predicate[0] };
}

/** Gives the secrets of a folder whose chains are being removed another certificate's content. */
export function secretsReplaced(folder: Certificate, content: Certificate): Resource[] {
  return [ownSecret(folder), twinSecret(folder)].map((name) => secretResource(content, name));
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
  // The plain listener has a chain for each group of peers. The last is for all peers that no other is for.
  const parts = (plain.filter_chains ?? []).map(withManagerApart);
  const groups = parts.map(({ chain }) => chain);
  const all = [...certificates, ...onTrial];
  const byHost = certificatesByHost(certificates);
  const choices = groups.map((_, group) => byServerName(byHost, certificates[0], group));
  const byPeer = groups.flatMap(({ filter_chain_match: match }, group): [Predicate, OnMatch][] =>
    match ? [[peerPredicate(match), choices[group] ?? {}]] : [],
  );
  const choice = firstOf(byPeer, choices.at(-1));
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
    listener_filters_timeout: duration(settings.clients.headersMs),
    default_filter_chain: filtersOnTrial(settings),
    filter_chain_matcher: { on_no_match: choice },
    filter_chains: all.flatMap((certificate) => chainsOf(certificate, groups, settings)),
  });
  const secrets = all.flatMap((one) => [secretResource(one), twinResource(one, certificates)]);
  const inUse = JSON.stringify(certificates.map(({ name }) => name));
  const managers = parts.map(({ manager }) => manager);
  return [...secrets, ...managers, { ...listener, version: `${listener.version} ${inUse}` }];
}
