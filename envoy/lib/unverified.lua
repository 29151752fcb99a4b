-- Counts the requests whose bodies must be read before their signatures can be checked. A burst of them has not yet
-- taken its memory when it is admitted, so their number is limited as if they were the calls of one function.
local contract = require("contract")
local ffi = require "ffi"
local find_shared = require("lib.shared")
local headroom = require("lib.headroom")

-- A script is not told when a caller leaves, so the count starts anew each second.
ffi.cdef("typedef struct { double second, unfinished; } unverified;")
local shared = find_shared("unverified", 1)

local unverified = {}

-- Counts the request until `finish`, and says whether it may go on. Only an upload is ever refused.
function unverified.begin(bytes)
  if os.time() ~= shared.second then
    shared.second, shared.unfinished = os.time(), 0
  end
  shared.unfinished = shared.unfinished + 1
  return bytes < contract.limits.shortestUpload or headroom.to_be_verified(shared.unfinished - 1)
end

function unverified.finish()
  shared.unfinished = math.max(shared.unfinished - 1, 0)
end

-- By this mark, src/envoy/features/shedding.ts gives the reply its text and headers.
function unverified.shed(handle)
  handle:streamInfo():dynamicMetadata():set(contract.metadata.shed, "unverified", true)
  return handle:respond({ [":status"] = "503" })
end

return unverified
