import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { extension } from './values.js';

/** The most that deflate can achieve. Past a lower limit, Envoy would drop part of a sound body. */
const DEFLATE_RATIO = 1032;

/** Like Go's client: asks for gzip on behalf of a caller who named no encoding, and then undoes it. */
export function gunzipFilter(): HttpFilter {
  const decompressor = extension('gunzip', 'envoy.extensions.filters.http.decompressor.v3.Decompressor', {
    decompressor_library: extension('gzip', 'envoy.extensions.compression.gzip.decompressor.v3.Gzip', {
      max_inflate_ratio: { value: DEFLATE_RATIO },
    }),
    request_direction_config: {
      common_config: { enabled: { default_value: { value: false }, runtime_key: 'gunzip_requests' } },
    },
    response_direction_config: { common_config: { ignore_no_transform_header: true } },
  });
  const exemptions = [
    ['accept-encoding', { safe_regex: { google_re2: {}, regex: '.+' } }],
    ['range', { safe_regex: { google_re2: {}, regex: '.+' } }],
    [':method', { exact: 'HEAD' }],
  ] as const;
  const predicate = exemptions.map(([header_name, value_match]) => ({
    single_predicate: {
      input: extension('header', 'envoy.type.matcher.v3.HttpRequestHeaderMatchInput', { header_name }),
      value_match,
    },
  }));
  const action = extension('skip', 'envoy.extensions.filters.common.matcher.action.v3.SkipFilter', {});
  return extension('fission.gunzip', 'envoy.extensions.common.matching.v3.ExtensionWithMatcher', {
    extension_config: decompressor,
    xds_matcher: {
      matcher_list: { matchers: [{ predicate: { or_matcher: { predicate } }, on_match: { action } }] },
    },
  });
}
