-- Checks an internal call's signature. Every call comes here marked as refused, and only a right one clears the mark.
-- A call with a long body, or one of unknown length, keeps its mark, and the control plane checks it.
local contract = require("contract")
local is_signed = require("lib.signed")
local sha256 = require("lib.sha256")
local unverified = require("lib.unverified")

local HEADERS = contract.headers
local EMPTY_DIGEST = sha256.digest("")

function envoy_on_request(handle)
  local headers = handle:headers()
  local method, target, signature = headers:get(":method"), headers:get(":path"), headers:get(HEADERS.signature)
  if method == "OPTIONS" and handle:streamInfo():routeName() == "preflight" then
    return
  end
  local seconds = tonumber((headers:get(HEADERS.timestamp) or ""):match("^%+?(%d+)$") or "")
  if not (signature and seconds and target) or math.abs(os.time() - seconds) > contract.limits.signatureSkewSeconds then
    return handle:respond({ [":status"] = "401" })
  end
  local length, digest = tonumber(headers:get("content-length") or 0), EMPTY_DIGEST
  local is_chunked = headers:get(HEADERS.chunked)
  if headers:get("upgrade") then
    -- Envoy never tells a filter that the body of an upgrade request has ended, so such a body cannot be hashed.
    digest = length == 0 and (method == "GET" or not is_chunked) and digest
  elseif is_chunked or length > contract.limits.longestBodySignedInEnvoy then
    return
  elseif length > 0 then
    local body = unverified.begin(length) and handle:body()
    unverified.finish()
    if not body then
      return unverified.shed(handle)
    end
    digest = sha256.digest(body:getBytes(0, length))
    -- The route table may have changed while the script waited for the body.
    handle:clearRouteCache()
  end
  local text = digest and ("%s\n%s\n%s\n%d"):format(method, target, digest, seconds - seconds % 60)
  if not text or not is_signed(text, signature) then
    return handle:respond({ [":status"] = "401" })
  end
  handle:headers():remove(HEADERS.refusal)
end

-- The hash needs LuaJIT's compiler, but calls into Envoy are quicker without.
jit.on()
jit.off(envoy_on_request)
