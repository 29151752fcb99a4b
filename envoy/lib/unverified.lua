-- Admits the bodies that must be read whole before their signature is known to be right. A burst of them is admitted
-- before it has taken its memory. So they count as the running calls of one function do.
local contract = require("contract")
local headroom = require("lib.headroom")

-- A script is not told when a caller leaves, so the count starts anew each second.
local second, unfinished = 0, 0

local unverified = {}

-- Counts the request until `finish`, and says whether it may go on. Only an upload is ever refused.
function unverified.begin(bytes)
  if os.time() ~= second then
    second, unfinished = os.time(), 0
  end
  unfinished = unfinished + 1
  return bytes < contract.limits.shortestUpload or headroom.to_run(unfinished - 1, 0, 0)
end

function unverified.finish()
  unfinished = math.max(unfinished - 1, 0)
end

-- By this mark, src/envoy/features/shedding.ts gives the reply its text and headers.
function unverified.shed(handle)
  handle:streamInfo():dynamicMetadata():set(contract.metadata.shed, "unverified", true)
  return handle:respond({ [":status"] = "503" })
end

return unverified
