/**
 * `rate-limit`. Envoy makes a route's buckets afresh whenever anything in its table changes. So each trigger has them
 * in a table of its own, which envoy/limit.lua has the request visit.
 */
import { FILTERS } from '../../contract/filters.js';
import { HEADERS } from '../../contract/headers.js';
import { NO_CLUSTER } from '../../contract/clusters.js';
import type { RateLimit, Trigger } from '../../fission/objects.js';
import type { RouteConfiguration } from '../../generated/envoy/config/route/v3/RouteConfiguration.js';
import { limitsByCaller } from '../../routing/limit-shares.js';
import type { Cors } from '../../routing/model.js';
import { pack, type Packed } from '../../xds/protobuf.js';
import { amend, routeOf, TURNED_ON } from '../draft.js';
import { withCors } from '../features/cors.js';
import type { Feature } from '../features/feature.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import { duration, extension, setHeader } from '../values.js';

const LOCAL_RATE_LIMIT = 'envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit';
const ALWAYS = { default_value: { numerator: 100 } };
const [SCRIPT, STAT_PREFIX] = ['limit', 'policy'];

/** How Envoy tells whose bucket a request draws on: the action that finds the key, and the name that it gives the key. */
const BY_ADDRESS = {
  key: 'masked_remote_address',
  // One subscriber has a whole /64 to choose addresses from.
  action: { masked_remote_address: { v6_prefix_mask_len: { value: 64 } } },
};
const BY_HEADER = {
  key: 'key',
  action: { request_headers: { header_name: HEADERS.limitKey, descriptor_key: 'key' } },
};

type FilterNames = Record<'to' | 'limit' | 'from', string>;

const AT_ONCE: FilterNames = { to: FILTERS.toLimit, limit: FILTERS.rateLimit, from: FILTERS.fromLimit };
const AFTER_THE_BODY: FilterNames = {
  to: `${FILTERS.toLimit}.signed`,
  limit: `${FILTERS.rateLimit}.signed`,
  from: `${FILTERS.fromLimit}.signed`,
};

/** A webhook meets its limit only once its signature is known to be right, so that no forger can empty the bucket. */
const namesFor = ({ policies }: Trigger): FilterNames => (policies?.webhook ? AFTER_THE_BODY : AT_ONCE);

export const limitTableName = ({ key }: Trigger): string => `limit/${key}`;

/** The filter's settings for one limit. Requests without a key share its default bucket. */
function buckets({ count, seconds, by }: RateLimit, keys: number): Packed {
  const token_bucket = {
    max_tokens: count,
    tokens_per_fill: { value: count },
    fill_interval: duration(seconds * 1000),
  };
  const { key, action } = by?.source === 'client-ip' ? BY_ADDRESS : BY_HEADER;
  return pack(LOCAL_RATE_LIMIT, {
    stat_prefix: STAT_PREFIX,
    token_bucket,
    filter_enabled: ALWAYS,
    filter_enforced: ALWAYS,
    rate_limited_as_resource_exhausted: true,
    // The bucket fills steadily, so this is the longest wait for its next token.
    response_headers_to_add: [setHeader('retry-after', String(Math.ceil(seconds / count)))],
    ...(by && {
      rate_limits: [{ actions: [action] }],
      descriptors: [{ entries: [{ key }], token_bucket }],
      always_consume_default_token_bucket: { value: false },
      max_dynamic_descriptors: { value: keys },
    }),
  });
}

export interface Limited {
  trigger: Trigger;
  limit: RateLimit;
  cors: Cors | undefined;
  /** How many buckets its key set asks for, or 0. */
  room: number;
}

/** The table remembers up to `keys` keys. It has the trigger's CORS rules too, so that a page may read the 429. */
export function limitTable({ trigger, limit, cors }: Limited, keys: number): RouteConfiguration {
  const visit = { name: trigger.key, match: { prefix: '' }, action: { cluster: NO_CLUSTER } };
  const host = {
    name: 'limit',
    domains: ['*'],
    routes: withCors(visit, cors).map(routeOf),
    typed_per_filter_config: {
      [namesFor(trigger).limit]: buckets(limit, keys),
      [namesFor(trigger).from]: luaSettings({}, SCRIPT),
    },
  };
  return { virtual_hosts: [host] };
}

/** What envoy/limit.lua takes for the key. By then `api-keys` has put the caller's name in place of X-Api-Key. */
function keyOf({ by }: RateLimit, { policies }: Trigger): RateLimit['by'] {
  return limitsByCaller(policies) ? { source: 'header', name: HEADERS.caller } : by;
}

function limiting(names: FilterNames): Feature {
  return {
    filters({ listener, settings }) {
      if (listener !== 'public' || (names === AFTER_THE_BODY && !settings.keys)) return [];
      const script = { source_codes: { [SCRIPT]: luaScript(SCRIPT) } };
      return [
        luaFilter(names.to, script),
        extension(names.limit, LOCAL_RATE_LIMIT, { stat_prefix: STAT_PREFIX }),
        luaFilter(names.from, script),
      ].map((filter) => ({ ...filter, disabled: true }));
    },

    route(draft, { trigger }) {
      const limit = trigger.policies?.rateLimit;
      if (!limit || namesFor(trigger) !== names) return draft;
      const filters = {
        [names.to]: luaSettings({ table: limitTableName(trigger), ...keyOf(limit, trigger) }, SCRIPT),
        [names.limit]: TURNED_ON,
        [names.from]: TURNED_ON,
      };
      return amend(draft, { filters });
    },
  };
}

export const rateLimit = limiting(AT_ONCE);
export const webhookRateLimit = limiting(AFTER_THE_BODY);
