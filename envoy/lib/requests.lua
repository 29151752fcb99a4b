-- Reads Envoy's counts of requests. Only a script that chooses a cluster can.
local contract = require("contract")

local requests = {}

-- In a burst most requests still wait for their connection, so those count too. A cluster that is missing gives nil.
function requests.on(handle, name)
  local cluster = handle:getCluster(name)
  return cluster and cluster:numRequests() + cluster:numPendingRequests()
end

-- Counts the requests in the holding listeners. Lua cannot tell which of them still wait, and which run by now.
function requests.held(handle)
  return requests.on(handle, contract.clusters.miss) + requests.on(handle, contract.clusters.lingeringMiss)
end

return requests
