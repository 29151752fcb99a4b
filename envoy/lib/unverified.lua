-- Admits the bodies that must be read whole before their signature is known to be right. A burst of them is admitted
-- before it has taken its memory. So the uploads among them count as the running calls of one function do.
local contract = require("contract")
local headroom = require("lib.headroom")

-- A script is not told when a caller leaves, so this counts only the uploads that have begun in this second.
local second, uploads = 0, 0

local function is_upload(bytes)
  return bytes >= contract.limits.shortestUpload
end

local unverified = {}

function unverified.may_begin(bytes)
  if not is_upload(bytes) then
    return true
  end
  if os.time() ~= second then
    second, uploads = os.time(), 0
  end
  if not headroom.to_run(uploads, 0) then
    return false
  end
  uploads = uploads + 1
  return true
end

function unverified.has_arrived(bytes)
  if is_upload(bytes) then
    uploads = math.max(uploads - 1, 0)
  end
end

-- By this mark, src/envoy/features/shedding.ts gives the reply its text and headers.
function unverified.shed(handle)
  handle:streamInfo():dynamicMetadata():set(contract.metadata.shed, "unverified", true)
  return handle:respond({ [":status"] = "503" })
end

return unverified
