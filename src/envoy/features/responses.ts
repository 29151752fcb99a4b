/** The response headers of Fission's router. The routes add them, and a script sees only the unusual responses. */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS, SINGLE_VALUED } from '../../contract/headers.js';
import type { RouteConfiguration } from '../../generated/envoy/config/route/v3/RouteConfiguration.js';
import type { ResponseMapper } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/ResponseMapper.js';
import type { _xds_type_matcher_v3_Matcher_MatcherList_Predicate as Predicate } from '../../generated/xds/type/matcher/v3/Matcher.js';
import type { StringMatcher } from '../../generated/xds/type/matcher/v3/StringMatcher.js';
import type { ListenerName } from '../../routing/model.js';
import { anyBut, JOINED_LINES } from '../http.js';
import { luaScript } from '../lua.js';
import { luaFilter } from '../lua-filter.js';
import { defaultHeader, extension, setHeader, statusFrom } from '../values.js';
import type { Feature } from './feature.js';

/** Envoy itself drops the other hop-by-hop headers. */
const HOP_BY_HOP = ['proxy-authenticate', 'proxy-authorization', 'te', 'trailer'];

export const ECHO_REQUEST_ID = setHeader(HEADERS.requestId, `%REQ(${HEADERS.requestId})%`);

const USUAL = [defaultHeader('vary', 'Origin'), defaultHeader('x-content-type-options', 'nosniff')];

/**
 * The response headers for a route configuration. `isIdentified` adds the request id, which Fission gives an internal
 * call only once its signature is right.
 */
export function responseHeaders(listener: ListenerName, isIdentified = true): RouteConfiguration {
  return {
    response_headers_to_remove:
      listener === 'internal' ? [...HOP_BY_HOP, 'access-control-allow-origin'] : HOP_BY_HOP,
    response_headers_to_add: [
      ...(isIdentified ? [ECHO_REQUEST_ID] : []),
      setHeader(HEADERS.ownVary, '%RESP(vary)%'),
      ...USUAL,
    ],
  };
}

function header(header_name: string, value_match: StringMatcher): Predicate {
  const input = extension(header_name, 'envoy.type.matcher.v3.HttpResponseHeaderMatchInput', { header_name });
  return { single_predicate: { input, value_match } };
}

const matching = (regex: string): StringMatcher => ({ safe_regex: { google_re2: {}, regex } });
const ANY = matching('.*');

function needsScript(): Predicate[] {
  return [
    // A response without a type needs one, or is a WebSocket's 101.
    { not_matcher: header('content-type', ANY) },
    ...SINGLE_VALUED.response.map((name) => header(name, matching(JOINED_LINES))),
    header(HEADERS.ownVary, ANY),
    header('access-control-allow-origin', { exact: '*' }),
    // A Connection header may name other headers, which must be removed.
    header('connection', matching(`(?i)${anyBut('keep-alive')}`)),
    header('grpc-message', ANY),
    header(HEADERS.shed, ANY),
    // The script notes what the holding listener has to say.
    header(HEADERS.held, ANY),
    header(HEADERS.error, ANY),
  ];
}

export const responses: Feature = {
  filters({ settings: { memory } }) {
    const script = luaScript('respond', { longest_sniffed_body: memory.sniffedBytes });
    const predicate = { not_matcher: { or_matcher: { predicate: needsScript() } } };
    const skip = extension('skip', 'envoy.extensions.filters.common.matcher.action.v3.SkipFilter', {});
    return [
      extension(FILTERS.respond, 'envoy.extensions.common.matching.v3.ExtensionWithMatcher', {
        extension_config: luaFilter(FILTERS.respond, { default_source_code: script }),
        xds_matcher: { matcher_list: { matchers: [{ predicate, on_match: { action: skip } }] } },
      }),
    ];
  },
};

/**
 * Gives the usual headers to any other local reply. Envoy adds a route's headers to a filter's reply only if that route
 * leads to a cluster.
 */
export const ANY_OTHER_REPLY: ResponseMapper = {
  filter: statusFrom(200),
  headers_to_add: [ECHO_REQUEST_ID, ...USUAL],
};
