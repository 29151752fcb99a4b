-- Holds back the end of an answer that has come before the end of its upload. src/envoy/features/lingering.ts says why.
local contract = require("contract")
local headroom = require("lib.headroom")
local settings = require("settings")

local UPLOAD, DETAILS = contract.metadata.upload, contract.headers.details
local PAUSE = { [":method"] = "GET", [":path"] = "/", [":authority"] = "pause", [contract.headers.pause] = "yes" }
-- HTTP/2 loses only what flow control has held back, and a shorter answer fits any usual window.
local LONG_BYTES = 16 * 1024

-- Returns the body's length, once every piece but the last has gone on.
local function pass_body(handle)
  local bytes = 0
  for piece in handle:bodyChunks() do
    bytes = bytes + piece:length()
  end
  return bytes
end

local function has_upload_ended(handle)
  return handle:streamInfo():dynamicMetadata():get(UPLOAD)
end

function envoy_on_request(handle)
  pass_body(handle)
  handle:streamInfo():dynamicMetadata():set(UPLOAD, "ended", true)
end

function envoy_on_response(handle)
  local details, is_http2 = handle:headers():get(DETAILS), handle:streamInfo():protocol() == "HTTP/2"
  handle:headers():remove(DETAILS)
  if has_upload_ended(handle) or not (is_http2 or settings.over_http1) then
    return
  end
  local is_at_risk = pass_body(handle) >= LONG_BYTES or not is_http2
  if is_at_risk and not has_upload_ended(handle) and headroom.to_linger() then
    handle:streamInfo():dynamicMetadata():set(contract.metadata.lingering, "details", details or "")
    -- A script has no timer, so it calls a route that answers late.
    handle:httpCall(contract.clusters.miss, PAUSE, nil, 0)
  end
end
