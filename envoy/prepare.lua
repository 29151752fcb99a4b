-- Makes an unusual request fit for the routes. Only those that src/envoy/features/unusual-requests.ts picks come here.
local contract = require("contract")
local first_value = require("lib.first-value")
local mend_trace = require("lib.trace")
local paths = require("lib.paths")
local random = require("lib.random")

local NO_LENGTH = "411 Length Required: a request with Upgrade: websocket cannot have a chunked body"

local IS_USUAL_METHOD = {}
for _, method in ipairs(contract.series.methods) do
  IS_USUAL_METHOD[method] = true
end

-- The routes see the path in its match form. lib/dispatch.lua gives the function the bytes that were sent.
local function prepare_path(headers)
  local sent, query = paths.split(headers:get(":path"))
  local matched = paths.for_matching(sent)
  headers:replace(contract.headers.sentTarget, paths.in_ascii(sent) .. query)
  if not matched then
    return headers:replace(contract.headers.malformed, "yes")
  end
  headers:replace(":path", matched .. query)
  headers:replace(contract.headers.fullUrl, paths.for_full_url(sent) .. query)
  local loose, kept = paths.loosely(sent)
  headers:replace(contract.headers.loosePath, loose)
  if kept then
    headers:replace(contract.headers.keptSegments, tostring(kept))
  end
end

-- Some proxies ask for an upgrade on every request. One that is no WebSocket handshake becomes an ordinary one.
local function drop_upgrade(handle, headers)
  if headers:get(contract.headers.chunked) then
    return handle:respond({ [":status"] = "411", ["content-type"] = "text/plain; charset=utf-8" }, NO_LENGTH)
  end
  local left = tonumber(headers:get("content-length") or 0)
  headers:replace(contract.headers.prepared, "upgrade")
  headers:remove("upgrade")
  headers:remove("connection")
  headers:replace("content-length", ("%d"):format(left))
  -- Envoy's parser has stopped at the headers. What follows the body must not reach the function as a second request.
  for chunk in handle:bodyChunks() do
    if chunk:length() > left then
      chunk:setBytes(left > 0 and chunk:getBytes(0, left) or "")
    end
    left = left - chunk:length()
  end
end

function envoy_on_request(handle)
  local headers = handle:headers()
  local id = headers:get(contract.headers.requestId)
  if #id == 0 or #id > contract.limits.longestRequestId or id:find("[^!-~]") then
    headers:replace(contract.headers.requestId, random.uuid())
  end
  for _, name in ipairs(contract.singleValued.request) do
    first_value(headers, name)
  end
  first_value(headers, contract.headers.proto)
  if headers:get("x-forwarded-host") == contract.headers.noHost then
    headers:replace("x-forwarded-host", "")
    headers:replace("forwarded", "host=;")
  end
  local lacks_length = headers:get(":method"):find("^P") and not headers:get("content-length")
  if lacks_length and handle:streamInfo():protocol() == "HTTP/2" then
    headers:replace(contract.headers.chunked, "yes")
  end
  if not IS_USUAL_METHOD[headers:get(":method")] then
    headers:replace(contract.headers.otherMethod, contract.series.otherMethod)
  end
  local is_websocket = headers:get("upgrade") and headers:get(":method") == "GET" and headers:get("sec-websocket-key")
  mend_trace(headers, is_websocket)
  prepare_path(headers)
  headers:remove(contract.headers.summary)
  headers:replace(contract.headers.prepared, "yes")
  handle:clearRouteCache()
  if headers:get("upgrade") and not is_websocket then
    drop_upgrade(handle, headers)
  end
end

-- Gives an answer that has no body an empty one. linger.lua can then hold back its end and not its headers, which are
-- all that an HTTP/1 client waits for. That script cannot do this itself, since it would not see the body that it adds.
function envoy_on_response(handle)
  local status = handle:headers():get(":status")
  local is_empty = status == "204" or status ~= "101" and handle:headers():get("content-length") == "0"
  if is_empty and handle:streamInfo():protocol() ~= "HTTP/2" then
    handle:body(true)
  end
end
