-- Refuses a request whose body must be held whole until the control plane has checked it, if memory is short.
-- With `settings.must_fit`, the body itself must fit the free memory too.
local contract = require("contract")
local headroom = require("lib.headroom")
local settings = require("settings")
local unverified = require("lib.unverified")

local ASSUMED_CHUNKED_BYTES = 1024 * 1024

function envoy_on_request(handle)
  local headers = handle:headers()
  local is_chunked = headers:get(contract.headers.chunked)
  local bytes = is_chunked and ASSUMED_CHUNKED_BYTES or tonumber(headers:get("content-length") or 0)
  local has_room = unverified.begin(bytes) and (not settings.must_fit or headroom.to_buffer(bytes))
  -- A body beyond the limit goes on to get 413, since it would fail however often it was sent again.
  if bytes <= settings.most_bytes and not has_room then
    unverified.shed(handle)
  end
end

function envoy_on_response()
  unverified.finish()
end
