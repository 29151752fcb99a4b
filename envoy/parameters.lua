-- Finishes a request that matched a template, from what header_to_metadata took out of its path.
local forward = require("lib.forward")
local paths = require("lib.paths")

local function remove_prefix(headers, rest, takes_slash)
  local sent, query = paths.split(headers:get(":path"))
  local slashes = paths.count_slashes(headers:get("x-fission-envoy-path")) - paths.count_slashes(rest)
  headers:replace(":path", paths.without_prefix(sent, slashes, takes_slash) .. query)
end

function envoy_on_request(handle)
  local headers = handle:headers()
  for name, marked in pairs(handle:streamInfo():dynamicMetadata():get("fission.template") or {}) do
    -- Each value has one character put before it, since an empty one would be left out.
    local value = paths.bytes_of(marked:sub(2))
    if name == "rest" or name == "slash-rest" then
      remove_prefix(headers, value, name == "rest")
    elseif value:find("[%z\1-\8\10-\31\127]") then
      return forward(handle, headers, "bad-request")
    else
      headers:replace(name, value)
    end
  end
  forward(handle, headers)
end
