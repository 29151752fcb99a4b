/**
 * `api-keys`. envoy/api-key.lua names the caller, and an RBAC filter refuses a request without a name, so a script that
 * fails lets nobody in. Envoy's api_key_auth would need the keys themselves, and a copy of the set on each route.
 *
 * The digests of all sets are in the script's own resource. So a change of keys touches no listener and no route.
 */
import { hash } from 'node:crypto';
import { FILTERS } from '../../contract/filters.js';
import { HEADERS } from '../../contract/headers.js';
import { apiKeysOf, type KeySet, type KeySets } from '../../fission/key-sets.js';
import { typeUrl } from '../../xds/protobuf.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { amend } from '../draft.js';
import type { Feature } from '../features/feature.js';
import { luaScript } from '../lua.js';
import { luaFilter, luaSettings } from '../lua-filter.js';
import { FROM_ADS, hasHeader } from '../values.js';
import { allowOnly, rbacFilter } from './rbac.js';

const SCRIPT = 'api-key';

function callersByDigest(set: KeySet): Record<string, string> {
  return Object.fromEntries([...apiKeysOf(set).keys].map(([caller, key]) => [hash('sha256', key), caller]));
}

export function apiKeyResource(keySets: KeySets): Resource {
  const sets = Object.fromEntries([...keySets].map(([name, set]) => [name, callersByDigest(set)]));
  const source_codes = { [SCRIPT]: luaScript(SCRIPT, { sets }) };
  return createResource('filter', FILTERS.apiKey, luaFilter(FILTERS.apiKey, { source_codes }));
}

const NAMED_CALLERS = allowOnly('api-keys', { header: hasHeader(HEADERS.caller) });

export const apiKeys: Feature = {
  filters({ listener, settings }) {
    if (listener !== 'public') return [];
    const type_urls = [typeUrl('envoy.extensions.filters.http.lua.v3.Lua')];
    const naming = { name: FILTERS.apiKey, config_discovery: { config_source: FROM_ADS, type_urls } };
    // The refusal is there without the setting too: a draining listener gets the routes of a router that has it.
    return [...(settings.keys ? [{ ...naming, disabled: true }] : []), rbacFilter(FILTERS.caller)];
  },

  route(draft, { trigger }) {
    const set = trigger.policies?.apiKeys;
    if (set === undefined) return draft;
    return amend(draft, {
      filters: { [FILTERS.apiKey]: luaSettings({ set }, SCRIPT), [FILTERS.caller]: NAMED_CALLERS },
    });
  },
};
