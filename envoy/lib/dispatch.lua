-- The steps after admission that a route's own settings cannot take: for async calls, paths with escapes, and
-- handshakes that have waited.
local async = require("lib.async")
local contract = require("contract")
local paths = require("lib.paths")
local record = require("lib.record")

local HEADERS = contract.headers
local dispatch = {}

function dispatch.count_without_function(handle)
  local series = handle:headers():get(HEADERS.series)
  if series then
    series = record.amend(contract.records.series, series, { functionKey = false, version = false })
    handle:streamInfo():filterState():set(contract.metadata.series, "envoy.string", series)
  end
end

-- A handshake that went on would reach its old trigger's function, with a path that another trigger has rewritten.
local function refuse_if_rerouted(handle, headers)
  local info = handle:streamInfo()
  if headers:get(HEADERS.grant) and info:filterState():get(contract.metadata.waitedOn) ~= info:routeName() then
    local text = "503 Service Unavailable: the trigger changed while the handshake waited\n"
    handle:respond({ [":status"] = "503", ["retry-after"] = "1" }, text)
  end
end

-- Admission has chosen a cluster, but nothing has been sent. An async call must go to the control plane instead, so
-- this removes its pool header and has the route matched again. It returns the route's metadata, which holds the rules
-- from src/envoy/features/dispatch.ts.
function dispatch.readmit(handle, headers)
  headers:remove(HEADERS.prepared)
  local is_async = headers:get(HEADERS.pool) and async.is_asked_for(headers) and async.may_divert(handle, headers)
  if is_async then
    -- The call counts for its function when it is delivered.
    dispatch.count_without_function(handle)
    headers:remove(HEADERS.pool)
    handle:clearRouteCache()
  end
  -- Asking for the metadata has the route matched now, while the path is still the one that it matches.
  local rules = handle:metadata()
  refuse_if_rerouted(handle, headers)
  if is_async then
    -- The control plane is told how many bytes at the start of the path the route would have replaced.
    local is_rewritten = rules:get("path") or headers:get(HEADERS.scope) == contract.scopes.functions
    async.divert(handle, headers, "call", is_rewritten and #(rules:get("prefix") or "/"))
  end
  return rules
end

-- Sets the path that the function gets, in the bytes that the client sent. The rule `keep` passes the whole path. The
-- rules `rest` and `slash-rest` remove the trigger's prefix, which is measured by the number of slashes in it. Without
-- a rule, the route rewrites the path itself. The argument `slashes` replaces the route's number.
function dispatch.rewrite_path(headers, rules, slashes)
  local rule, target = rules:get("path"), headers:get(HEADERS.sentTarget) or headers:get(":path")
  if rule == "keep" then
    headers:replace(":path", target)
  elseif rule then
    local sent, query = paths.split(target)
    local rest = paths.without_prefix(sent, slashes or rules:get("slashes"), rule == "rest")
    -- A route with a literal prefix puts a slash in its place.
    headers:replace(":path", (rules:get("prefix") or "/") .. rest:sub(2) .. query)
  end
end

return dispatch
