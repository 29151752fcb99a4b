-- Holds back the end of an answer that has come before the end of its upload. src/envoy/features/lingering.ts says why.
local contract = require("contract")
local headroom = require("lib.headroom")

local UPLOAD = contract.metadata.upload
local PAUSE = { [":method"] = "GET", [":path"] = "/", [":authority"] = "pause", [contract.headers.pause] = "yes" }

local function pass_body(handle)
  for _ in handle:bodyChunks() do -- luacheck: ignore 542
  end
end

local function has_upload_ended(handle)
  return handle:streamInfo():dynamicMetadata():get(UPLOAD)
end

function envoy_on_request(handle)
  pass_body(handle)
  handle:streamInfo():dynamicMetadata():set(UPLOAD, "ended", true)
end

function envoy_on_response(handle)
  if has_upload_ended(handle) then
    return
  end
  -- Every piece but the last has gone on when this returns.
  pass_body(handle)
  if not has_upload_ended(handle) and headroom.to_linger() then
    -- A script has no timer, so it calls a route that answers late.
    handle:httpCall(contract.clusters.miss, PAUSE, nil, 0)
  end
end
