/** The table that a request meets first. It names the shards, and fixes the filters that the request passes. */
import { digest } from '../digest.js';
import type { HeaderMatcher } from '../generated/envoy/config/route/v3/HeaderMatcher.js';
import type { Route } from '../generated/envoy/config/route/v3/Route.js';
import type { ListenerName } from '../routing/model.js';
import { pack } from '../xds/protobuf.js';
import { createResource, type Resource } from '../xds/resource.js';
import { GUNZIP_EXEMPTIONS } from './gunzip.js';
import { FILTERS } from './names.js';
import { textStruct } from './values.js';

/** It reaches an Envoy only after the shards that it names, so no request is sent to one that is absent. */
export function directoryResource(listener: ListenerName, directory: Map<string, string>): Resource {
  const shards = [...directory].sort(([a], [b]) => (a < b ? -1 : 1));
  const route: Route = {
    name: digest(JSON.stringify(shards), 16),
    match: { prefix: '' },
    // Not the virtual host's: a script can read that once, and functions.lua must.
    metadata: {
      filter_metadata: { [FILTERS.route]: { fields: { shards: { structValue: textStruct(shards) } } } },
    },
    direct_response: { status: 500 },
  };
  const withoutGunzip = (header: HeaderMatcher): Route => ({
    ...route,
    match: { prefix: '', headers: [header] },
    typed_per_filter_config: {
      [FILTERS.gunzip]: pack('envoy.config.route.v3.FilterConfig', { disabled: true }),
    },
  });
  const host = {
    name: 'directory',
    domains: ['*'],
    routes: [...GUNZIP_EXEMPTIONS.map(withoutGunzip), route],
  };
  return {
    ...createResource('routes', listener, { name: listener, virtual_hosts: [host] }),
    needs: shards.map(([, name]) => ({ type: 'routes', name })),
  };
}
