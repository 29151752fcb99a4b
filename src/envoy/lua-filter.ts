import type { TypedExtensionConfig } from '../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import { pack, type Message, type Packed } from '../xds/protobuf.js';
import { extension, textStruct } from './values.js';

const LUA = 'envoy.extensions.filters.http.lua.v3.Lua';

/** A filter that runs a script. No change to a header has the route matched again, unless the script asks. */
export function luaFilter(name: string, config: Message<typeof LUA>): TypedExtensionConfig {
  return extension(name, LUA, { clear_route_cache: { value: false }, ...config });
}

/** For a route: which of the filter's scripts runs, if not the usual one, and what it finds in `filterContext()`. */
export function luaSettings(context: Record<string, string>, script?: string): Packed {
  const fields = Object.entries(context);
  return pack('envoy.extensions.filters.http.lua.v3.LuaPerRoute', {
    name: script,
    filter_context: fields.length > 0 ? textStruct(fields) : undefined,
  });
}
