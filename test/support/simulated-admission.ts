import fengari from 'fengari';
import { headroomSettings } from '../../src/envoy/admission.js';
import { luaScript } from '../../src/envoy/lua.js';
import { memoryBudget } from '../../src/envoy/memory.js';

const { lua, lauxlib, lualib, to_luastring } = fengari;

/** The part of Envoy's Lua API that a cluster specifier uses, on top of the functions that `Admission` provides. */
const ENVOY_API = `
jit = { off = function() end }
collectgarbage = function() end
io = { open = function() end }
-- Only on Linux does the script measure memory, so here it is never short.
package.loaded.ffi = { os = "Other", cdef = function() end }
os.time = seconds
local Cluster = { numPendingRequests = function() return 0 end }
Cluster.__index = Cluster
function Cluster:numRequests() return self.requests end
local headers = { get = function(_, name) return header(name) end }
local handle = { headers = function() return headers end }
function handle.getCluster(_, name)
  local requests = requests_on(name)
  return requests and setmetatable({ requests = requests }, Cluster)
end
function route() return envoy_on_route(handle) end
`;

const { inline_string: SCRIPT } = luaScript('admit', headroomSettings(memoryBudget(2 ** 31)));

/** Runs the real envoy/admit.lua, as one worker of Envoy does for one listener. */
export class Admission {
  #state = lauxlib.luaL_newstate();
  #headers = {};

  /** `requestsOn` gives the number of requests on a cluster, or undefined if Envoy has no such cluster. */
  constructor(world, requestsOn) {
    lualib.luaL_openlibs(this.#state);
    this.#provide('seconds', () => Math.floor(world.now / 1000));
    this.#provide('header', (name) => this.#headers[name]);
    this.#provide('requests_on', requestsOn);
    if (lauxlib.luaL_dostring(this.#state, to_luastring(ENVOY_API + SCRIPT)))
      throw new Error(lua.lua_tojsstring(this.#state, -1));
  }

  /** Returns the name of the cluster that the script chooses for a GET with these headers. */
  route(headers) {
    this.#headers = { ':method': 'GET', ...headers };
    lua.lua_getglobal(this.#state, 'route');
    const failed = lua.lua_pcall(this.#state, 0, 1, 0);
    const result = lua.lua_tojsstring(this.#state, -1);
    lua.lua_pop(this.#state, 1);
    if (failed) throw new Error(result);
    return result;
  }

  #provide(name, implementation) {
    lua.lua_register(this.#state, name, (state) => {
      const result = implementation(lua.lua_gettop(state) > 0 ? lua.lua_tojsstring(state, 1) : undefined);
      if (result === undefined) lua.lua_pushnil(state);
      else if (typeof result === 'number') lua.lua_pushinteger(state, result);
      else lua.lua_pushstring(state, result);
      return 1;
    });
  }
}
