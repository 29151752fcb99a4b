/** What all listeners share: HTTP as Go's server speaks it, with nothing of Envoy's showing. */
import { NO_HOST, STEP_HEADERS } from '../contract/headers.js';
import type { ClientLimits, HEADER_LIMITS } from '../contract/limits.js';
import type { HeaderMutation } from '../generated/envoy/config/common/mutation_rules/v3/HeaderMutation.js';
import type { Http1ProtocolOptions } from '../generated/envoy/config/core/v3/Http1ProtocolOptions.js';
import type { Http2ProtocolOptions } from '../generated/envoy/config/core/v3/Http2ProtocolOptions.js';
import type { FilterChain } from '../generated/envoy/config/listener/v3/FilterChain.js';
import type { HttpConnectionManager } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpConnectionManager.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { attemptFilter } from './attempts.js';
import { streamBytes, type MemoryBudget } from './memory.js';
import { duration, extension, setHeader } from './values.js';

export const CONNECTION_MANAGER =
  'envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager';

export const HTTP1: Http1ProtocolOptions = { header_key_format: { proper_case_words: {} } };

/** Envoy itself drops the other hop-by-hop headers. */
const HOP_BY_HOP = ['proxy-authenticate', 'proxy-authorization', 'trailer'];

/**
 * A regular expression for any text but this word. RE2 has no negation, so it lists each way in which a text can
 * differ.
 */
export function anyBut(word: string): string {
  return Array.from(word).reduceRight((rest, letter) => `(?:|[^${letter}].*|${letter}${rest})`, '.+');
}

export const SERVER_HTTP1: Http1ProtocolOptions = {
  ...HTTP1,
  accept_http_10: true,
  default_host_for_http_10: NO_HOST,
  // An offer to switch to any protocol but WebSocket is ignored. By default Envoy would refuse the request with 403.
  ignore_http_11_upgrade: [{ safe_regex: { regex: `(?i)${anyBut('websocket')}` } }],
};

/**
 * Matches a header whose lines Envoy has joined. Envoy puts no space after its comma, whereas a date or a browser's
 * name has one.
 */
export const JOINED_LINES = '.*,[^ ].*';

/** Notes that the body is chunked, since Envoy removes Transfer-Encoding before any filter runs. */
export const NOTE_CHUNKED: HeaderMutation = {
  append: setHeader(STEP_HEADERS.chunked, '%REQ(transfer-encoding)%'),
};

/**
 * Envoy's timer for flushing a reply over HTTP/2 does not restart when the client takes a part, so it gets several
 * stall timeouts.
 */
const STALLS_PER_FLUSH = 5;

/** The least that HTTP/2 allows. */
const SMALLEST_WINDOW = 65_535;
const STREAMS_PER_CONNECTION = 128;

/** A stream's window is also its buffer. Envoy's defaults would let one connection take a small heap. */
function withWindow(window: number): Http2ProtocolOptions {
  return {
    max_concurrent_streams: { value: STREAMS_PER_CONNECTION },
    initial_stream_window_size: { value: window },
    initial_connection_window_size: { value: window * STREAMS_PER_CONNECTION },
    // A bad request ends only its own stream, since a proxy's connection carries the requests of many callers.
    override_stream_error_on_invalid_http_message: { value: true },
  };
}

export const http2Options = (memory: MemoryBudget): Http2ProtocolOptions =>
  withWindow(Math.max(streamBytes(memory), SMALLEST_WINDOW));

/** A pod fills its window if the caller stops reading, and Envoy cannot shed that call if it came over HTTP/1. */
export const POD_HTTP2 = withWindow(SMALLEST_WINDOW);

export function eitherVersion(http2_protocol_options: Http2ProtocolOptions): HttpConnectionManager {
  return { codec_type: 'AUTO', http2_protocol_options };
}

/** Envoy adds the codec by itself only when there is no other upstream filter. */
export function withCodec(upstreamFilters: HttpFilter[]): HttpFilter[] {
  const codec = extension(
    'envoy.filters.http.upstream_codec',
    'envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec',
    {},
  );
  return upstreamFilters.length > 0 ? [...upstreamFilters, codec] : [];
}

export function routerFilter(upstreamFilters: HttpFilter[]): HttpFilter {
  return extension('envoy.filters.http.router', 'envoy.extensions.filters.http.router.v3.Router', {
    suppress_envoy_headers: true,
    dynamic_stats: { value: false },
    upstream_http_filters: withCodec([attemptFilter(), ...upstreamFilters]),
  });
}

/** `mutations` run before the first route is matched, which is what fixes the filters that a request meets. */
export function httpFilterChain(
  name: string,
  clients: ClientLimits,
  headers: typeof HEADER_LIMITS,
  mutations: HeaderMutation[],
  manager: HttpConnectionManager,
): FilterChain {
  const keepProto = { append: setHeader(STEP_HEADERS.proto, '%REQ(x-forwarded-proto)%') };
  const early = extension(
    'envoy.http.early_header_mutation.header_mutation',
    'envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation',
    { mutations: [...mutations, ...HOP_BY_HOP.map((remove) => ({ remove })), keepProto] },
  );
  const filter = extension('envoy.filters.network.http_connection_manager', CONNECTION_MANAGER, {
    stat_prefix: name,
    codec_type: 'HTTP1',
    http_protocol_options: SERVER_HTTP1,
    max_request_headers_kb: { value: headers.kibibytes },
    request_headers_timeout: duration(clients.headersMs),
    common_http_protocol_options: {
      max_headers_count: { value: headers.count },
      idle_timeout: duration(clients.idleMs),
    },
    server_header_transformation: 'PASS_THROUGH',
    generate_request_id: { value: false },
    forward_client_cert_details: 'ALWAYS_FORWARD_ONLY',
    normalize_path: { value: false },
    path_with_escaped_slashes_action: 'KEEP_UNCHANGED',
    // This timer is for unfinished headers, since it shrinks when memory runs short and `request_headers_timeout`
    // does not. A route to a function turns it off.
    stream_idle_timeout: duration(clients.stallMs && clients.headersMs + clients.stallMs),
    stream_flush_timeout: duration(STALLS_PER_FLUSH * clients.stallMs),
    // Any delay here would also limit how long the last bytes of a reply may wait for a slow client.
    delayed_close_timeout: duration(0),
    upgrade_configs: [{ upgrade_type: 'websocket' }],
    early_header_mutation_extensions: [early],
    ...manager,
  });
  return { filters: [filter] };
}
