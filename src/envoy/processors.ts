/** How Envoy's ext_proc filters reach the control plane. */
import { REPLICA_CLUSTER } from '../contract/clusters.js';
import { PROCESSOR_KEY, type ProcessorName } from '../contract/processors.js';
import type { GrpcService } from '../generated/envoy/config/core/v3/GrpcService.js';
import type { TypedExtensionConfig } from '../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { ExternalProcessor } from '../generated/envoy/extensions/filters/http/ext_proc/v3/ExternalProcessor.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type {
  Matcher,
  _xds_type_matcher_v3_Matcher_MatcherList_FieldMatcher as FieldMatcher,
  _xds_type_matcher_v3_Matcher_MatcherList_Predicate as Predicate,
  _xds_type_matcher_v3_Matcher_OnMatch as OnMatch,
} from '../generated/xds/type/matcher/v3/Matcher.js';
import { pack, type Packed } from '../xds/protobuf.js';
import { duration, extension } from './values.js';

export function controlPlaneService(processor: ProcessorName): GrpcService {
  return {
    envoy_grpc: { cluster_name: REPLICA_CLUSTER },
    initial_metadata: [{ key: PROCESSOR_KEY, value: processor }],
    // Carries a waiting request across a restart of the control plane, and across its GOAWAY.
    retry_policy: {
      retry_on: 'connect-failure,refused-stream,reset,gateway-error',
      num_retries: { value: 60 },
      retry_back_off: { base_interval: duration(250), max_interval: duration(500) },
    },
  };
}

/** A filter that shows the control plane these headers of a request, and stops the request if it gets no answer. */
export function processorFilter(
  processor: ProcessorName,
  headers: string[],
  config: ExternalProcessor,
): TypedExtensionConfig {
  return extension(`fission.${processor}`, 'envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor', {
    ...config,
    emit_client_span: { value: false },
    grpc_service: controlPlaneService(processor),
    processing_mode: { response_header_mode: 'SKIP', ...config.processing_mode },
    forward_rules: { allowed_headers: { patterns: headers.map((exact) => ({ exact })) } },
  });
}

/** The action by which a composite filter runs another filter. */
export function running(typed_config: TypedExtensionConfig): OnMatch {
  return {
    action: extension('run', 'envoy.extensions.filters.http.composite.v3.ExecuteFilterAction', {
      typed_config,
    }),
  };
}

/** The same, for several filters in a row. If one of them pauses, Envoy skips those after it. */
export function runningAll(typed_config: TypedExtensionConfig[]): OnMatch {
  return {
    action: extension('run', 'envoy.extensions.filters.http.composite.v3.ExecuteFilterAction', {
      filter_chain: { typed_config },
    }),
  };
}

export const SKIPPING: OnMatch = {
  action: extension('skip', 'envoy.extensions.filters.common.matcher.action.v3.SkipFilter', {}),
};

export function headerLike(header_name: string, regex = '.*'): Predicate {
  const input = extension(header_name, 'envoy.type.matcher.v3.HttpRequestHeaderMatchInput', { header_name });
  return { single_predicate: { input, value_match: { safe_regex: { google_re2: {}, regex } } } };
}

export const ifHeader = (name: string, on_match: OnMatch): FieldMatcher => ({
  predicate: headerLike(name),
  on_match,
});

/** A composite filter with no matcher of its own. It runs only what a route configures for it. */
export function compositeFilter(name: string, xds_matcher?: Matcher): HttpFilter {
  return extension(name, 'envoy.extensions.common.matching.v3.ExtensionWithMatcher', {
    extension_config: extension(name, 'envoy.extensions.filters.http.composite.v3.Composite', {}),
    xds_matcher,
  });
}

/** What a composite filter runs for the requests of one route. */
export function onRoute(xds_matcher: Matcher): Packed {
  return pack('envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute', { xds_matcher });
}

/** Runs the filter for a request that has the header. */
export function filterByHeader(name: string, header: string, filter: TypedExtensionConfig): HttpFilter {
  return compositeFilter(name, { matcher_list: { matchers: [ifHeader(header, running(filter))] } });
}

/** This timeout is for a control plane that hangs. One that works has deadlines of its own. */
export const VERDICT_TIMEOUT_MS = 150_000;

/** Holds a request back until all of its body is there. */
export function bufferFilter(bytes: number): TypedExtensionConfig {
  return extension('envoy.filters.http.buffer', 'envoy.extensions.filters.http.buffer.v3.Buffer', {
    max_request_bytes: { value: bytes },
  });
}

/** Saves the values of format strings in the request's filter state, by key. */
export function stateFilter(
  name: string,
  formats: Record<string, string>,
  clear_route_cache = false,
): TypedExtensionConfig {
  const on_request_headers = Object.entries(formats).map(([object_key, inline_string]) => ({
    object_key,
    factory_key: 'envoy.string',
    format_string: { text_format_source: { inline_string } },
  }));
  return extension(name, 'envoy.extensions.filters.http.set_filter_state.v3.Config', {
    on_request_headers,
    clear_route_cache,
  });
}
