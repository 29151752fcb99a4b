-- Runs once a WebSocket's handshake has waited in the hook. It sets the headers that the hook has answered with, and
-- has admission run again.
local contract = require("contract")

function envoy_on_request(handle)
  local headers = handle:headers()
  for name, value in pairs(handle:streamInfo():dynamicMetadata():get(contract.metadata.hookHeaders) or {}) do
    headers:replace(name, value)
  end
  handle:clearRouteCache()
end
