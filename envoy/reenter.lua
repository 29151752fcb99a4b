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
  -- Asking for the metadata has the route matched now.
  handle:metadata()
end

-- A handshake that went on would reach its old trigger's function, with a path that another trigger has rewritten.
local function refuse_if_rerouted(handle)
  local waited_on = handle:streamInfo():filterState():get(contract.metadata.waitedOn)
  if handle:headers():get(contract.headers.grant) and waited_on ~= handle:streamInfo():routeName() then
    local text = "503 Service Unavailable: the trigger changed while the handshake waited\n"
    handle:respond({ [":status"] = "503", ["retry-after"] = "1" }, text)
  end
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
  refuse_if_rerouted(handle)
end
