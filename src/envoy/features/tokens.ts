/** Fission's JWT on the public listener. jwt_authn checks the signature, and envoy/token.lua does the rest. */
import { FILTERS } from '../../contract/filters.js';
import type { Trigger } from '../../fission/objects.js';
import type { HttpFilter } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { AFTER_THE_SCHEME, challenge } from '../bearer.js';
import { amend, type Amendment } from '../draft.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import type { DataPlaneSettings } from '../settings.js';
import { extension } from '../values.js';
import type { Feature } from './feature.js';

function verifyingFilter(signingKey: string): HttpFilter {
  const k = Buffer.from(signingKey).toString('base64url');
  const keys = ['HS256', 'HS384', 'HS512'].map((alg) => ({ kty: 'oct', alg, k }));
  return extension(
    'envoy.filters.http.jwt_authn',
    'envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication',
    {
      providers: {
        fission: {
          local_jwks: { inline_string: JSON.stringify({ keys }) },
          from_headers: [AFTER_THE_SCHEME],
          forward: true,
          payload_in_metadata: 'claims',
          failed_status_in_metadata: 'failure',
          // jwt_authn takes a skew of zero for a minute, and never checks `iat`. So it is told to allow any time, and
          // the script checks them.
          clock_skew_seconds: 2 ** 32 - 1,
          jwt_cache_config: {},
        },
      },
      rules: [{ match: { prefix: '' }, requires: { allow_missing_or_failed: {} } }],
    },
  );
}

const challenges = { no_token: challenge(), invalid_token: challenge('invalid_token') };

/** For a route that the router answers by itself, also to a request without a token. */
export const needingNoToken = ({ jwtSigningKey }: DataPlaneSettings): Amendment =>
  jwtSigningKey === undefined ? {} : { filters: { [FILTERS.token]: luaSettings({ exempt: 'yes' }) } };

/** A trigger that asks its callers for other credentials needs no token of Fission's, even while it is closed. */
export const replacesToken = ({ policies }: Trigger): boolean =>
  ['auth', 'api-keys', 'webhook'].some((name) => policies?.written[name] !== undefined);

export const tokens: Feature = {
  filters: ({ listener, settings: { jwtSigningKey } }) =>
    listener === 'public' && jwtSigningKey !== undefined
      ? [
          verifyingFilter(jwtSigningKey),
          luaFilter(FILTERS.token, { default_source_code: luaScript('token', challenges) }),
        ]
      : [],

  route(draft, { trigger, settings }) {
    return replacesToken(trigger) && settings.jwtSigningKey !== undefined
      ? amend(draft, { filters: { [FILTERS.token]: luaSettings({ replaced: 'yes' }) } })
      : draft;
  },

  routerRoute(draft, route, settings) {
    if (route === 'version') return draft;
    const exempt = amend(draft, needingNoToken(settings));
    // A trigger may serve `/` for another method. The 405 there needs a token, or it would reveal that no trigger does.
    return route === 'home' && draft.reply?.status !== 200 ? draft : exempt;
  },
};
