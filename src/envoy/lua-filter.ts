import type { TypedExtensionConfig } from '../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import { pack, type Message, type Packed } from '../xds/protobuf.js';
import { extension, textStruct } from './values.js';

const LUA = 'envoy.extensions.filters.http.lua.v3.Lua';

/**
 * A filter that runs a script. No change to a header has the route matched again, unless the script asks.
 *
 * A script takes about 200 KiB on each thread, outside the heap. Filters that have one `shared_vm_id` share that for
 * each script that they have in common. Otherwise each certificate's filter chain would take it again.
 */
export function luaFilter(name: string, config: Message<typeof LUA>): TypedExtensionConfig {
  return extension(name, LUA, { clear_route_cache: { value: false }, shared_vm_id: 'fission', ...config });
}

/** For a route: which of the filter's scripts runs, if not the usual one, and what it finds in `filterContext()`. */
export function luaSettings(context: Record<string, string>, script?: string): Packed {
  const fields = Object.entries(context);
  return pack('envoy.extensions.filters.http.lua.v3.LuaPerRoute', {
    name: script,
    filter_context: fields.length > 0 ? textStruct(fields) : undefined,
  });
}
