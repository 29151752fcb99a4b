-- Runs for a request that may have waited since it named its pool. If its shard was replaced meanwhile, the request
-- enters the present one from the root table.
local contract = require("contract")
local settings = require("settings")

local SCOPE = contract.headers.scope

local function shard_ahead(handle)
  return handle:streamInfo():routeName():match("^" .. contract.scopes.directoryRoute .. "(.*)")
end

local function enter(handle, scope)
  handle:headers():replace(SCOPE, scope)
  handle:clearRouteCache()
  -- Asking for the metadata has the route matched now. That works only once, and the next filter does it again.
  handle:metadata()
end

function envoy_on_request(handle)
  if not handle:headers():get(contract.headers.pool) then
    return
  elseif handle:streamInfo():routeName() == "" then
    enter(handle, settings.root)
  end
  local shard = shard_ahead(handle)
  if shard then
    enter(handle, shard)
  end
end
