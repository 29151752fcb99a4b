import type { HeaderMatcher } from '../generated/envoy/config/route/v3/HeaderMatcher.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { FILTERS } from './names.js';
import { extension, headerIs } from './values.js';

/** The most that deflate can achieve. Past a lower limit, Envoy would drop part of a sound body. */
const DEFLATE_RATIO = 1032;

const isSet = (name: string): HeaderMatcher => ({ name, string_match: { exact: '' }, invert_match: true });

/** A request that matches any of these does not meet the filter. */
export const GUNZIP_EXEMPTIONS = [isSet('accept-encoding'), isSet('range'), headerIs(':method', 'HEAD')];

/** Like Go's client: asks for gzip on behalf of a caller who named no encoding, and then undoes it. */
export function gunzipFilter(): HttpFilter {
  return extension(FILTERS.gunzip, 'envoy.extensions.filters.http.decompressor.v3.Decompressor', {
    decompressor_library: extension('gzip', 'envoy.extensions.compression.gzip.decompressor.v3.Gzip', {
      max_inflate_ratio: { value: DEFLATE_RATIO },
    }),
    request_direction_config: {
      common_config: { enabled: { default_value: { value: false }, runtime_key: 'gunzip_requests' } },
    },
    response_direction_config: { common_config: { ignore_no_transform_header: true } },
  });
}
