/** The route table's shards as scoped routes. */
import type { VirtualHost } from '../generated/envoy/config/route/v3/VirtualHost.js';
import type { Entry, Shard } from '../routing/model.js';
import { createResource, type Resource } from '../xds/resource.js';
import { entryRoutes } from './entry-routes.js';
import { FORWARDING_SCOPE, STEP_HEADERS } from './names.js';
import type { DataPlaneSettings } from './settings.js';
import { extension } from './values.js';

/** A list this short is scanned faster than a tree is searched. */
const SHORT_LIST = 16;
/** Entries that reach into every branch are copied to each, so there must be few. */
const MOST_COPIED = 8;

/** Makes the route configuration of this name the one for requests whose scope header names it. */
export function scopeResource(name: string): Resource {
  return createResource('scope', name, {
    name,
    route_configuration_name: name,
    key: { fragments: [{ string_key: name }] },
  });
}

/** Splits a shard by the character after its prefix, or not at all if that would not pay. */
function branchesOf({
  prefix,
  entries,
}: Pick<Shard, 'prefix' | 'entries'>): Map<string, Entry[]> | undefined {
  const branchOf = ({ pattern: { literalPrefix } }: Entry): string => {
    const next = literalPrefix.codePointAt(prefix.length);
    return next === undefined ? prefix : prefix + String.fromCodePoint(next);
  };
  const isWide = (entry: Entry): boolean =>
    branchOf(entry) === prefix && (entry.pattern.kind === 'subtree' || !!entry.pattern.template);
  if (entries.length <= SHORT_LIST || entries.filter(isWide).length > MOST_COPIED) return undefined;
  const branches = new Map(
    entries
      .map(branchOf)
      .sort()
      .map((branch) => [branch, [] as Entry[]]),
  );
  for (const entry of entries) {
    for (const list of isWide(entry) ? branches.values() : [branches.get(branchOf(entry))]) list?.push(entry);
  }
  return branches;
}

function matching(shard: Pick<Shard, 'prefix' | 'entries'>, settings: DataPlaneSettings): VirtualHost {
  const branches = branchesOf(shard);
  if (!branches) return { routes: entryRoutes(shard.entries, settings) };
  const lists = [...branches].map(([branch, entries]) => {
    const routes = entryRoutes(entries, settings);
    return [branch, { action: extension('routes', 'envoy.config.route.v3.RouteList', { routes }) }] as const;
  });
  const input = extension('path', 'envoy.type.matcher.v3.HttpRequestHeaderMatchInput', {
    header_name: STEP_HEADERS.path,
  });
  return { matcher: { matcher_tree: { input, prefix_match_map: { map: Object.fromEntries(lists) } } } };
}

export function shardResource(shard: Shard, settings: DataPlaneSettings): Resource {
  const host = { name: 'shard', domains: ['*'] };
  return {
    ...createResource('routes', shard.name, {
      name: shard.name,
      virtual_hosts: [{ ...host, ...matching(shard, settings) }],
    }),
    needs: [{ type: 'routes', name: FORWARDING_SCOPE }],
  };
}
