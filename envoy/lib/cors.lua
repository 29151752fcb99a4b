-- Envoy's CORS filter cannot do this: it passes a refused preflight on, and keeps a function's own headers.
local cors = {}

local ALLOW_ORIGIN = "access-control-allow-origin"

function cors.is_preflight(headers, method)
  return method == "OPTIONS"
    and (headers:get("origin") or "") ~= ""
    and (headers:get("access-control-request-method") or "") ~= ""
end

-- The headers that the response is to get, or nil if the request's origin is not allowed.
function cors.grant(entry, origin, is_preflight)
  local origins = entry.cors_origins
  if not origin or origin == "" or not (origins[origin] or origins["*"]) then
    return nil
  end
  local granted = {
    [ALLOW_ORIGIN] = origins[origin] and origin or "*",
    ["access-control-allow-credentials"] = entry.cors_credentials,
  }
  if is_preflight then
    granted["access-control-allow-methods"] = entry.cors_methods
    granted["access-control-allow-headers"] = entry.cors_headers
    granted["access-control-max-age"] = entry.cors_max_age
  else
    granted["access-control-expose-headers"] = entry.cors_expose
  end
  return granted
end

-- Leaves word for `finish`: the granted headers, or that the function's own are to go.
function cors.remember(info, entry, granted)
  if granted or next(entry.cors_origins) == nil then
    info:dynamicMetadata():set("fission.cors", "headers", granted or true)
  end
end

local function strip(headers)
  local names = {}
  for name in pairs(headers) do
    if name:find("^access%-control%-") then
      names[#names + 1] = name
    end
  end
  for _, name in ipairs(names) do
    headers:remove(name)
  end
end

function cors.finish(handle, request, response, strip_always)
  if strip_always then
    strip(response)
  elseif request:get("origin") or response:get(ALLOW_ORIGIN) then
    local remembered = handle:streamInfo():dynamicMetadata():get("fission.cors")
    if remembered and remembered.headers == true then
      strip(response)
    elseif remembered then
      for name, value in pairs(remembered.headers) do
        response:replace(name, value)
      end
    end
  end
end

function cors.vary(response)
  local vary = response:get("vary")
  local listed = vary and ("," .. vary:lower() .. ","):find(",%s*origin%s*,")
  if not listed and response:get(ALLOW_ORIGIN) ~= "*" then
    response:add("vary", "Origin")
  end
end

return cors
