-- Puts the name of a key's holder in place of the key. The next filter refuses a request that has no such name.
-- Only digests are compared, so the time that this takes tells nothing of any key.
local contract = require("contract")
local settings = require("settings")
local sha256 = require("lib.sha256")

local API_KEY = contract.headers.apiKey

function envoy_on_request(handle)
  local headers = handle:headers()
  local callers, key = settings.sets[handle:filterContext():get("set")], headers:get(API_KEY)
  headers:remove(API_KEY)
  local caller = callers and key and #key <= contract.limits.longestKey and callers[sha256.digest(key)]
  if caller then
    headers:replace(contract.headers.caller, caller)
  end
end

-- The hash needs LuaJIT's compiler, but calls into Envoy are quicker without.
jit.on()
jit.off(envoy_on_request)
