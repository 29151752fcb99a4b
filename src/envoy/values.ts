/** Small builders for the messages that all of Envoy's API shares. */
import type { AccessLogFilter } from '../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import type { Address } from '../generated/envoy/config/core/v3/Address.js';
import type { CidrRange } from '../generated/envoy/config/core/v3/CidrRange.js';
import type { ConfigSource } from '../generated/envoy/config/core/v3/ConfigSource.js';
import type { HeaderValueOption } from '../generated/envoy/config/core/v3/HeaderValueOption.js';
import type { ClusterLoadAssignment } from '../generated/envoy/config/endpoint/v3/ClusterLoadAssignment.js';
import type { HeaderMatcher } from '../generated/envoy/config/route/v3/HeaderMatcher.js';
import type { Duration } from '../generated/google/protobuf/Duration.js';
import type { Struct } from '../generated/google/protobuf/Struct.js';
import type { Cidr } from '../lib/cidr.js';
import type { HostPort } from '../lib/host-port.js';
import { pack, type Message, type Packed } from '../xds/protobuf.js';

const HTTP_OPTIONS = 'envoy.extensions.upstreams.http.v3.HttpProtocolOptions';

/** From the ADS stream, however long that takes: Envoy must not start on a partial table. */
export const FROM_ADS: ConfigSource = { ads: {}, resource_api_version: 'V3', initial_fetch_timeout: {} };

export function duration(milliseconds: number): Duration {
  return { seconds: Math.floor(milliseconds / 1000), nanos: Math.floor((milliseconds % 1000) * 1e6) };
}

export function socketAddress({ host, port }: HostPort): Address {
  return { socket_address: { address: host, port_value: port, ...(host === '::' && { ipv4_compat: true }) } };
}

export function cidrRange({ address, bits }: Cidr): CidrRange {
  return { address_prefix: address, prefix_len: { value: bits } };
}

/** A filter or other extension: its instance name and its configuration. */
export function extension<Type extends string>(
  name: string,
  type: Type,
  config: Message<Type>,
): { name: string; typed_config: Packed } {
  return { name, typed_config: pack(type, config) };
}

/** For a cluster's `typed_extension_protocol_options`. */
export function httpOptions(options: Message<typeof HTTP_OPTIONS>): Record<string, Packed> {
  return { [HTTP_OPTIONS]: pack(HTTP_OPTIONS, options) };
}

export function singleEndpoint(cluster_name: string, address: HostPort): ClusterLoadAssignment {
  return { cluster_name, endpoints: [{ lb_endpoints: [{ endpoint: { address: socketAddress(address) } }] }] };
}

// The actions are given by number, since `encodeWithoutEnums` cannot look up their names.
const ADD_IF_ABSENT = 1;
const OVERWRITE_IF_EXISTS_OR_ADD = 2;
const OVERWRITE_IF_EXISTS = 3;

/** Envoy reads `format` as a format string, so a user's text must go through `verbatim`. */
export function setHeader(key: string, format: string): HeaderValueOption {
  return { header: { key, value: format }, append_action: OVERWRITE_IF_EXISTS_OR_ADD };
}

export function defaultHeader(key: string, format: string): HeaderValueOption {
  return { header: { key, value: format }, append_action: ADD_IF_ABSENT };
}

/** Sets a header only if the request has it already. Unlike the others, it can set an empty value. */
export function replaceHeader(key: string, format: string): HeaderValueOption {
  return { header: { key, value: format }, append_action: OVERWRITE_IF_EXISTS, keep_empty_value: true };
}

/** The format string that stands for this text. */
export const verbatim = (text: string): string => text.replaceAll('%', '%%');

export const hasHeader = (name: string): HeaderMatcher => ({ name, present_match: true });
export const lacksHeader = (name: string): HeaderMatcher => ({ name, present_match: false });

/** Matches where `matcher` does not, also if the header is absent. Envoy's plain inversion fails for an absent header. */
export function unless(matcher: HeaderMatcher): HeaderMatcher {
  return { ...matcher, invert_match: true, treat_missing_header_as_empty: true };
}

export function headerMatches(name: string, regex: string): HeaderMatcher {
  return { name, string_match: { safe_regex: { regex } } };
}

/** A filter for an access log or a local reply, from a condition in CEL. */
export function where(expression: string): AccessLogFilter {
  const type = 'envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter';
  return { extension_filter: extension('envoy.access_loggers.extension_filters.cel', type, { expression }) };
}

export function hasMetadata(filter: string, key: string): AccessLogFilter {
  const matcher = { filter, path: [{ key }], value: { present_match: true } };
  return { metadata_filter: { matcher, match_if_key_not_found: { value: false } } };
}

export function statusIs(status: number): AccessLogFilter {
  return { status_code_filter: { comparison: { op: 'EQ', value: { default_value: status } } } };
}

export function statusFrom(least: number): AccessLogFilter {
  return { status_code_filter: { comparison: { op: 'GE', value: { default_value: least } } } };
}

export function statusBelow(bound: number): AccessLogFilter {
  return { status_code_filter: { comparison: { op: 'LE', value: { default_value: bound - 1 } } } };
}

/** Envoy stops at the first filter that fails, so those in CEL, which are slow, come last. */
export const allOf = (...filters: AccessLogFilter[]): AccessLogFilter => ({ and_filter: { filters } });

export function headerIs(name: string, exact: string): HeaderMatcher {
  return { name, string_match: { exact } };
}

export function textStruct(fields: Iterable<readonly [string, string]>): Struct {
  return { fields: Object.fromEntries([...fields].map(([name, stringValue]) => [name, { stringValue }])) };
}

export const lengthFrom = (start: number): HeaderMatcher => ({
  name: 'content-length',
  range_match: { start, end: 2 ** 53 },
});
