/**
 * `auth` and `require-claims`. jwt_authn checks a token's signature, issuer and times, and two RBAC filters check its
 * audience and its claims. The control plane fetches the providers' keys and sends them in jwt_authn's own resource,
 * so no request waits for a provider, and a rotation drains no listener.
 */
import { REPLICA_CLUSTER } from '../../contract/clusters.js';
import { FILTERS } from '../../contract/filters.js';
import { HEADERS } from '../../contract/headers.js';
import { METADATA, OIDC_CLAIMS } from '../../contract/metadata.js';
import type { AccessLog } from '../../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { Principal } from '../../generated/envoy/config/rbac/v3/Principal.js';
import type { JwtProvider } from '../../generated/envoy/extensions/filters/http/jwt_authn/v3/JwtProvider.js';
import type { JwtRequirement } from '../../generated/envoy/extensions/filters/http/jwt_authn/v3/JwtRequirement.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { pack, typeUrl } from '../../xds/protobuf.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { AFTER_THE_SCHEME, challenge } from '../bearer.js';
import { amend, TURNED_ON } from '../draft.js';
import type { Feature } from '../features/feature.js';
import {
  allOf,
  duration,
  extension,
  FROM_ADS,
  headerMatches,
  statusIs,
  textStruct,
  where,
} from '../values.js';
import { hasClaim, isFor, tokenMetadata, type RequiredClaim } from './claims.js';
import { allowOnly, rbacFilter } from './rbac.js';

export interface Provider {
  name: string;
  issuer: string;
  audiences: string[];
  /** Found by discovery if absent. */
  jwksUri?: string;
  /** The authorities by which the provider's certificate is checked, in place of the usual ones. */
  caFile?: string;
  /** Holds the bearer token that the provider asks for before it gives out its keys. */
  tokenFile?: string;
  /** HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Each is empty if it is not set. */
  proxies?: { httpProxy: string; httpsProxy: string; noProxy: string };
}

/** What a provider has published. */
export interface KeySet {
  /** The values that its tokens may have as `iss`. */
  issuers: string[];
  /** JSON Web Keys, each of which Envoy can use. */
  keys: object[];
}

export const UNKNOWN_KEY_LOG = 'unknown-keys';

const JWT_AUTHN = 'envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication';
const CLOCK_SKEW_SECONDS = 5;
/** What RFC 6749 allows in a scope. Other text would break the quoting of WWW-Authenticate. */
const SCOPE = /^[!#-[\]-~]+$/;
const SCOPE_CLAIMS = ['scope', 'scp'];

/** Where in jwt_authn's metadata a token's header is. It tells later filters which provider has signed the token. */
const signedBy = (provider: string): string => `signed by ${provider}`;

function verifier(provider: string, issuer: string, keys: object[]): JwtProvider {
  return {
    issuer,
    local_jwks: { inline_string: JSON.stringify({ keys }) },
    from_headers: [AFTER_THE_SCHEME],
    forward: true,
    forward_payload_header: HEADERS.claims,
    pad_forward_payload_header: true,
    header_in_metadata: signedBy(provider),
    payload_in_metadata: OIDC_CLAIMS,
    normalize_payload_in_metadata: { space_delimited_claims: SCOPE_CLAIMS },
    require_expiration: true,
    clock_skew_seconds: CLOCK_SKEW_SECONDS,
    jwt_cache_config: {},
  };
}

/** `keySets` are by provider. Envoy refuses the requests for a provider that is missing or has no keys. */
export function oidcResource(keySets: [string, KeySet][]): Resource {
  const providers: [string, JwtProvider][] = [];
  const requirementMap: [string, JwtRequirement][] = [];
  for (const [name, { issuers, keys }] of keySets.filter(([, { keys }]) => keys.length > 0)) {
    // To jwt_authn, each issuer is a provider.
    const requirements = issuers.map((issuer) => {
      providers.push([`${name} ${issuer}`, verifier(name, issuer, keys)]);
      return { provider_name: `${name} ${issuer}` };
    });
    requirementMap.push([
      name,
      requirements.length > 1 ? { requires_any: { requirements } } : { ...requirements[0] },
    ]);
  }
  const filter = extension(FILTERS.oidc, JWT_AUTHN, {
    providers: Object.fromEntries(providers),
    requirement_map: Object.fromEntries(requirementMap),
  });
  return createResource('filter', FILTERS.oidc, filter);
}

/** Refuses a verified token that is for another audience, is not alone after the scheme Bearer, or has an unknown provider. */
function audienceFilter(providers: Provider[]): HttpFilter {
  // jwt_authn overlooks what follows a token, where a function might find a second one that nobody has checked.
  const isBearer = { header: headerMatches('authorization', '(?i:bearer) +[\\w.-]+=*') };
  const isSigned = (provider: string): Principal =>
    tokenMetadata([signedBy(provider), 'alg'], { present_match: true });
  const misused = providers.map(({ name, audiences }) => {
    // RFC 7515 says to refuse a token that depends on an extension which we do not know, and we know none.
    const isPlain = { not_id: tokenMetadata([signedBy(name), 'crit'], { present_match: true }) };
    const isGood = { and_ids: { ids: [isBearer, isPlain, isFor(audiences)] } };
    return { and_ids: { ids: [isSigned(name), { not_id: isGood }] } };
  });
  // A draining listener verifies the tokens of a provider that is newer than itself, but lacks its audiences.
  const isVerified = tokenMetadata([OIDC_CLAIMS, 'exp'], { present_match: true });
  const byOther = {
    and_ids: { ids: [isVerified, ...providers.map(({ name }) => ({ not_id: isSigned(name) }))] },
  };
  const principals = [...misused, byOther];
  const filter = extension(FILTERS.audience, 'envoy.extensions.filters.http.rbac.v3.RBAC', {
    rules: { action: 'DENY', policies: { auth: { permissions: [{ any: true }], principals } } },
  });
  return { ...filter, disabled: true };
}

/** Tells the control plane of each token that no known key has signed, since its provider may have a new one. */
function unknownKeyLog(): AccessLog {
  const logger = extension(
    'envoy.access_loggers.http_grpc',
    'envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig',
    {
      common_config: {
        log_name: UNKNOWN_KEY_LOG,
        grpc_service: { envoy_grpc: { cluster_name: REPLICA_CLUSTER } },
        transport_api_version: 'V3',
        buffer_flush_interval: duration(100),
      },
    },
  );
  const isUnknown = where(
    "response.code_details.matches('^jwt_authn.*(have_key_to_match|verification_fails)')",
  );
  return { ...logger, filter: allOf(statusIs(401), isUnknown) };
}

function claimsChallenge(claims: RequiredClaim[]): string {
  const scopes = claims.flatMap(({ name, value = '' }) =>
    SCOPE_CLAIMS.includes(name) && SCOPE.test(value) ? value : [],
  );
  return challenge('insufficient_scope', scopes);
}

const NOBODY = allowOnly('auth', { not_id: { any: true } });

export const oidc: Feature = {
  filters({ listener, settings: { providers } }) {
    if (listener !== 'public') return [];
    // A draining listener gets the routes of a router that has a provider, and must refuse their requests.
    if (providers.length === 0) return [rbacFilter(FILTERS.noProvider)];
    const config_discovery = { config_source: FROM_ADS, type_urls: [typeUrl(JWT_AUTHN)] };
    return [
      { name: FILTERS.oidc, config_discovery, disabled: true },
      audienceFilter(providers),
      rbacFilter(FILTERS.claims),
    ];
  },

  accessLogs: ({ listener, settings }) =>
    listener === 'public' && settings.providers.length > 0 ? [unknownKeyLog()] : [],

  route(draft, { trigger }) {
    const { auth, claims } = trigger.policies ?? {};
    if (auth === undefined) return draft;
    const filters = {
      [FILTERS.oidc]: pack('envoy.extensions.filters.http.jwt_authn.v3.PerRouteConfig', {
        requirement_name: auth,
      }),
      [FILTERS.audience]: TURNED_ON,
      [FILTERS.noProvider]: NOBODY,
      ...(claims && {
        [FILTERS.claims]: allowOnly('require-claims', { and_ids: { ids: claims.map(hasClaim) } }),
      }),
    };
    const metadata = claims && { [METADATA.challenge]: textStruct([['value', claimsChallenge(claims)]]) };
    return amend(draft, { filters, metadata });
  },
};
