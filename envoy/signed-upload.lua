-- Admits an internal call whose body the control plane is about to check, unless memory is short.
local unverified = require("lib.unverified")

function envoy_on_request(handle)
  if not unverified.begin(math.huge) then
    unverified.shed(handle)
  end
end

function envoy_on_response()
  unverified.finish()
end
