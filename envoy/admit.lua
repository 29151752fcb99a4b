-- Chooses a request's cluster by Envoy's own counts. This alone keeps a pod within its cap.
-- src/activator/names.ts builds the same cluster names.
local memo = require("lib.memo")

local MISS = "miss"

local pool_named = memo(function(text)
  local name, cap, mode = text:match("^(%S+) (%d+) ?(%a*)$")
  return { name = name, cap = tonumber(cap), sockets = mode == "sockets", queue = name .. ".queue", slots = {} }
end)

local function slot_at(pool, index)
  local slot = pool.slots[index]
  if not slot then
    local name = pool.name .. "." .. index
    slot = { name = name, retired = name .. ".retired", sockets = name .. ".sockets" }
    pool.slots[index] = slot
  end
  return slot
end

local function load_of(cluster)
  return cluster:numRequests() + cluster:numPendingRequests()
end

-- Slots are numbered without gaps. The first idle one wins, which lets the last ones fall idle and be reaped.
local function least_busy(handle, pool)
  local best, fewest = nil, pool.cap
  local index = 0
  while fewest > 0 do
    local slot = slot_at(pool, index)
    local cluster = handle:getCluster(slot.name)
    if cluster then
      local load = load_of(cluster)
      if load < fewest and not handle:getCluster(slot.retired) then
        best, fewest = slot, load
      end
    elseif not handle:getCluster(slot.retired) then
      break
    end
    index = index + 1
  end
  return best
end

local function admit(handle, pool)
  local slot = not handle:getCluster(pool.queue) and least_busy(handle, pool)
  if not slot then
    return MISS
  end
  if pool.sockets then
    return handle:getCluster(slot.sockets) and slot.sockets or MISS
  end
  return slot.name
end

-- The hook's choice may be out of date by now, so the count is checked once more.
local function honour(handle, pass)
  local cluster = handle:getCluster(pass.name)
  return cluster and load_of(cluster) < pass.cap and pass.name or MISS
end

function envoy_on_route(handle)
  local headers = handle:headers()
  local pool = headers:get("x-fission-envoy-pool")
  if pool then
    return admit(handle, pool_named(pool))
  end
  return honour(handle, pool_named(headers:get("x-fission-envoy-pass")))
end
