-- Judges a request's JWT, whose signature jwt_authn has checked. Every request comes here marked as refused,
-- and only a good token clears the mark: see src/envoy/features/guard.ts.
local contract = require("contract")
local settings = require("settings")

local REFUSAL = contract.headers.refusal
local MALFORMED = "malformed token"

-- Fission's words for a failure, by the start of jwt_authn's message.
local FAILURES = {
  ["Jwt verification fails"] = "signature is invalid",
  ["Jwks doesn't have key to match"] = "key is of invalid type",
  ["Jwt header [alg] is not supported"] = "signing method (alg) is unavailable.",
  ["Jwt header [alg] field is required"] = "signing method (alg) is unspecified.",
  ["Jwt not yet valid"] = "token is either expired or not active yet",
}

local function explain(failure)
  for start, text in pairs(FAILURES) do
    if failure and failure.message:sub(1, #start) == start then
      return text
    end
  end
  return MALFORMED
end

-- As in Go, a time of 0 counts as absent.
local function is_current(claims)
  local now, expiry = os.time(), claims.exp or 0
  return (expiry == 0 or now < math.floor(expiry)) and now >= math.floor(math.max(claims.nbf or 0, claims.iat or 0))
end

-- What is wrong with the token, if anything.
local function fault_of(handle, authorization)
  -- jwt_authn takes what follows the first space, whatever the scheme is, and overlooks stray characters.
  if not authorization:lower():find("^bearer +[%w_.-]*$") then
    return MALFORMED
  end
  local found = handle:streamInfo():dynamicMetadata():get(contract.metadata.tokens) or {}
  if not found.claims then
    return explain(found.failure)
  end
  return not is_current(found.claims) and "token is either expired or not active yet"
end

-- An exempt request goes on still marked as refused, so the router may answer it but no function will.
local function is_exempt(handle, headers)
  return handle:filterContext():get("exempt")
    or headers:get(":method") == "OPTIONS"
      and (headers:get("origin") or "") ~= ""
      and (headers:get("access-control-request-method") or "") ~= ""
end

local function has_token(headers)
  return (headers:get("authorization") or ""):lower():find("^bearer ")
end

function envoy_on_request(handle)
  local headers = handle:headers()
  -- A trigger that names an OpenID provider or a key set has a later filter check its caller.
  local fault = not handle:filterContext():get("replaced") and fault_of(handle, headers:get("authorization") or "")
  if not fault then
    headers:remove(REFUSAL)
  elseif is_exempt(handle, headers) then
    headers:replace(REFUSAL, "unauthorized: " .. fault)
  else
    handle:respond({
      [":status"] = "401",
      ["content-type"] = "text/plain; charset=utf-8",
      ["www-authenticate"] = has_token(headers) and settings.invalid_token or settings.no_token,
    }, "unauthorized: " .. fault .. "\n")
  end
end
