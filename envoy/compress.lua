-- Keeps a reply from the compressors if memory would not suffice for one more. A reply passes this script before the
-- compressors and again after them.
local contract = require("contract")
local headroom = require("lib.headroom")
local in_flight = require("lib.in-flight")
local settings = require("settings")

-- The compressors pass over a reply that names any encoding.
local AS_IT_IS = "identity"

-- A script is not told when a reply ends, so an access log of src/envoy/policies/compress.ts counts those.
local function count_compressed(stats)
  return stats:counter(settings.begun):value() - stats:counter(settings.ended):value()
end

local function before(handle, headers, encoding)
  local is_stream = not headers:get("content-length")
  if not (encoding or headroom.to_compress(count_compressed(handle:stats()), is_stream, in_flight.last_count())) then
    headers:add("content-encoding", AS_IT_IS)
  end
end

local function after(handle, headers, encoding)
  if encoding == AS_IT_IS then
    headers:remove("content-encoding")
  elseif encoding then
    handle:stats():counter(settings.begun):inc()
    handle:streamInfo():dynamicMetadata():set(contract.metadata.compressed, settings.begun, true)
  end
end

function envoy_on_response(handle)
  local headers, step = handle:headers(), handle:filterContext():get("is_after") and after or before
  step(handle, headers, headers:get("content-encoding"))
end
