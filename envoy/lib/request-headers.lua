-- The headers that Fission's router gives a function.
local memo = require("lib.memo")
local random = require("lib.random")

local request_headers = {}

function request_headers.identify(headers)
  local id = headers:get("x-fission-request-id")
  if not id or #id == 0 or #id > 192 or id:find("[^!-~]") then
    headers:replace("x-fission-request-id", random.uuid())
  end
end

local ip_of = memo(function(address)
  return address:match("^%[(.*)%]:%d+$") or address:match("^(.*):%d+$")
end)

local function is_blank(value)
  return value == nil or value == ""
end

function request_headers.describe_client(headers, info, authority, full_url)
  headers:replace("x-fission-full-url", full_url)
  if is_blank(headers:get("forwarded")) and is_blank(headers:get("x-forwarded-host")) then
    headers:replace("forwarded", "host=" .. authority .. ";")
    headers:replace("x-forwarded-host", authority)
  end
  local earlier, peer = headers:get("x-forwarded-for"), ip_of(info:downstreamDirectRemoteAddress())
  headers:replace("x-forwarded-for", earlier and earlier .. ", " .. peer or peer)
end

function request_headers.describe_function(headers, backend)
  headers:replace("x-fission-function-name", backend.name)
  headers:replace("x-fission-function-namespace", backend.namespace)
  headers:replace("x-fission-function-uid", backend.uid)
  headers:replace("x-fission-function-resourceversion", backend.version)
end

return request_headers
