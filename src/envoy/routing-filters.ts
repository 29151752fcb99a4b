import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import type { ListenerName } from '../routing/model.js';
import { gunzipFilter } from './gunzip.js';
import { luaScript } from './lua.js';
import { FILTERS } from './names.js';
import type { DataPlaneSettings } from './settings.js';
import { traceScriptSettings } from './tracing.js';
import { extension } from './values.js';

const LUA = 'envoy.extensions.filters.http.lua.v3.Lua';

/** The filters that match a request and prepare it for its function. */
export function routingFilters(listener: ListenerName, settings: DataPlaneSettings): HttpFilter[] {
  const scriptSettings = {
    internal: listener === 'internal',
    use_encoded_path: settings.useEncodedPath,
    structured_errors: settings.structuredErrors,
    debug: settings.debug,
    access_log: settings.observation.accessLog,
    ...(settings.recording && { recorded_body_bytes: settings.recording.bodyBytes }),
    ...traceScriptSettings(settings),
  };
  const clear_route_cache = { value: false };
  return [
    extension(FILTERS.route, LUA, {
      clear_route_cache,
      default_source_code: luaScript('route', scriptSettings),
    }),
    // These two are for templates that are not plain, whose routes bring the rules and name the script.
    extension(FILTERS.capture, 'envoy.extensions.filters.http.header_to_metadata.v3.Config', {}),
    extension(FILTERS.captured, LUA, {
      clear_route_cache,
      source_codes: { captures: luaScript('captures', scriptSettings) },
    }),
    gunzipFilter(),
  ];
}
