/** Whose address a request is taken to come from. Policies and the login read what Envoy settles on here. */
import { STEP_HEADERS } from '../contract/headers.js';
import type { HeaderMutation } from '../generated/envoy/config/common/mutation_rules/v3/HeaderMutation.js';
import type { HeaderValueOption } from '../generated/envoy/config/core/v3/HeaderValueOption.js';
import type { TypedExtensionConfig } from '../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { FilterChainMatch } from '../generated/envoy/config/listener/v3/FilterChainMatch.js';
import type { ListenerFilter } from '../generated/envoy/config/listener/v3/ListenerFilter.js';
import type { HttpConnectionManager } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpConnectionManager.js';
import type { XffConfig } from '../generated/envoy/extensions/http/original_ip_detection/xff/v3/XffConfig.js';
import { inBothForms, type Cidr } from '../lib/cidr.js';
import { READABLE_HOPS } from './forwarded-hops.js';
import { cidrRange, defaultHeader, extension, replaceHeader, setHeader } from './values.js';

export interface ProxySettings {
  trusted: Cidr[];
  /** Whether a trusted proxy's connection may begin with a header of the PROXY protocol. */
  protocol: boolean;
  /** Set if a Service may pass connections on under a node's address, so that no client's address can be believed. */
  isAddressHidden?: boolean;
}

/** What one filter chain needs, and which connections it is for. */
export interface PeerGroup {
  match?: FilterChainMatch;
  mutations: HeaderMutation[];
  manager: HttpConnectionManager;
}

/** The address of a client that a trusted proxy has not named readably. No policy admits it. */
export const UNKNOWN_CLIENT: Cidr = { address: '::', bits: 128 };

const SOCKET = '%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%';
/** The source in the connection's PROXY header, or else the socket's. */
const PROXIED = '%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%';
/**
 * By default Envoy believes the last hop in X-Forwarded-For. Told to trust more hops than a header can hold, it
 * believes none.
 */
const BEYOND_EVERY_HOP = 2 ** 30;
const XFF = 'x-forwarded-for';

const fromHops = (config: XffConfig): TypedExtensionConfig =>
  extension('xff', 'envoy.extensions.http.original_ip_detection.xff.v3.XffConfig', {
    ...config,
    skip_xff_append: { value: true },
  });

const fromPeerHeader = (): TypedExtensionConfig =>
  extension('peer', 'envoy.extensions.http.original_ip_detection.custom_header.v3.CustomHeaderConfig', {
    header_name: STEP_HEADERS.peer,
  });

const addHop = (header: string, peer: string): HeaderValueOption[] => [
  replaceHeader(header, `%REQ(${header})%, ${peer}`),
  defaultHeader(header, peer),
];

/** Saves the X-Forwarded-For that the function is to get, since finding the client changes the request's own. */
function putAside(peer: string): HeaderMutation[] {
  const header = STEP_HEADERS.forwardedFor;
  return [setHeader(header, '%REQ(x-forwarded-for)%'), ...addHop(header, peer)].map((append) => ({ append }));
}

const set = (header: string, format: string): HeaderMutation => ({ append: setHeader(header, format) });
const headerInCel = (name: string): string => `request.headers['${name}']`;

/** The peer is a trusted proxy. It is the client itself only if it names no other. */
function behindProxy({ trusted, protocol, isAddressHidden }: ProxySettings): PeerGroup {
  const ranges = (protocol ? trusted.flatMap(inBothForms) : trusted).map(cidrRange);
  const [peer, socket] = [headerInCel(STEP_HEADERS.peer), headerInCel(STEP_HEADERS.socket)];
  // With the PROXY protocol on, a trusted proxy must name its client. If it names none, the client is unknown.
  const isUnknown = `'${XFF}' in request.headers${protocol ? ` || source.address == ${socket}` : ''}`;
  return {
    match: { direct_source_prefix_ranges: ranges, source_prefix_ranges: ranges },
    mutations: [
      ...putAside(PROXIED),
      set(STEP_HEADERS.peer, PROXIED),
      ...(protocol ? [set(STEP_HEADERS.socket, '%DOWNSTREAM_DIRECT_REMOTE_ADDRESS%')] : []),
      set(STEP_HEADERS.peer, `%CEL(${isUnknown} ? '${UNKNOWN_CLIENT.address}' : ${peer})%`),
      ...(protocol ? [unmapped()] : []),
      ...READABLE_HOPS,
      // Where addresses are hidden, a stranger can arrive under a trusted one.
      ...(isAddressHidden ? [] : [set(STEP_HEADERS.scheme, '%REQ(x-forwarded-proto)%')]),
    ],
    manager: {
      original_ip_detection_extensions: [
        fromHops({ xff_trusted_cidrs: { cidrs: ranges } }),
        fromPeerHeader(),
      ],
    },
  };
}

/** The client is `address`, whatever its headers say. */
function clientAt(address: string, more: HeaderMutation[] = []): PeerGroup {
  return {
    mutations: [...putAside(address), set(STEP_HEADERS.peer, address), ...more],
    manager: { original_ip_detection_extensions: [fromPeerHeader()] },
  };
}

/** A proxy that listens on both families may name an IPv4 source as `::ffff:192.0.2.7`. */
function unmapped(): HeaderMutation {
  const peer = headerInCel(STEP_HEADERS.peer);
  const ipv4 = `re.extract(${peer}, '[^:]*$', r'\\0')`;
  return set(STEP_HEADERS.peer, `%CEL(${peer}.contains('.') && ${peer}.contains(':') ? ${ipv4} : ${peer})%`);
}

export function peerGroups(proxies: ProxySettings): PeerGroup[] {
  const { trusted, protocol } = proxies;
  if (trusted.length === 0) {
    const detection = fromHops({ xff_num_trusted_hops: BEYOND_EVERY_HOP });
    return [{ mutations: [], manager: { original_ip_detection_extensions: [detection] } }];
  }
  const match = { direct_source_prefix_ranges: trusted.map(cidrRange) };
  return [
    behindProxy(proxies),
    ...(protocol ? [{ ...clientAt(PROXIED, [unmapped()]), match }] : []),
    // Envoy reads a PROXY header from anyone, so for strangers the address of the socket is put back.
    clientAt(SOCKET),
  ];
}

/**
 * Adds the peer to X-Forwarded-For. The route does this, since any earlier Envoy would take the added hop for the
 * client.
 */
export function forwardedFor(proxies?: ProxySettings): HeaderValueOption[] {
  if (!proxies?.trusted.length) return addHop(XFF, SOCKET);
  return [setHeader(XFF, `%REQ(${STEP_HEADERS.forwardedFor})%`)];
}

export function proxyFilters({ protocol }: ProxySettings): ListenerFilter[] {
  const type = 'envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol';
  // The kubelet's probes send no PROXY header.
  const config = { allow_requests_without_proxy_protocol: true };
  return protocol ? [extension('envoy.filters.listener.proxy_protocol', type, config)] : [];
}
