-- Counts the calls and WebSockets that this Envoy has on all pods. Lua can read a cluster's count only by its name, and
-- each worker has a Lua state for each route table. So the states share a list of the clusters that are in use.
-- A call that passes through the holding listener has more buffers, and counts as one and a half.
local contract = require("contract")
local ffi = require "ffi"
local settings = require("settings")

-- Elsewhere lib/headroom.lua cannot measure memory, and has no use for the count.
if ffi.os ~= "Linux" then
  local function none()
    return 0
  end
  return { add = none, count = none, last_count = none }
end

-- Each count begins a `round`. A mutex of zeros is an unlocked one. The lock guards `names`, which has a line for each
-- cluster. The other fields need none, since the next count mends an increment that was lost.
ffi.cdef([[
  typedef struct { double mutex[8]; char *names; int length, round, second, requests, questions_left; } in_flight;
  typedef struct { const char *text; size_t length; } registry_key;
  bool envoy_dynamic_module_callback_get_shared_data(registry_key, in_flight **);
  bool envoy_dynamic_module_callback_register_shared_data(registry_key, in_flight *);
  void *calloc(size_t, size_t), *realloc(void *, size_t);
  int pthread_mutex_lock(void *), pthread_mutex_unlock(void *);
]])
local C = ffi.C

-- A running Envoy may get this script from a newer control plane, so the key must change whenever the struct does.
local KEY = "fission-envoy/in-flight/1"

-- Envoy keeps this registry for its dynamic modules. Its main thread runs a script before any worker does, so only one
-- thread ever registers.
local function find_shared()
  local key, found = ffi.new("registry_key", KEY, #KEY), ffi.new("in_flight *[1]")
  if not C.envoy_dynamic_module_callback_get_shared_data(key, found) then
    found[0] = C.calloc(1, ffi.sizeof("in_flight"))
    C.envoy_dynamic_module_callback_register_shared_data(key, found[0])
  end
  return found[0]
end

local shared = find_shared()

local function write_names(offset, lines)
  shared.length = offset + #lines
  shared.names = C.realloc(shared.names, shared.length + 1)
  ffi.copy(shared.names + offset, lines)
end

local function requests_on(handle, name)
  local cluster = handle:getCluster(name)
  return cluster and cluster:numRequests() + cluster:numPendingRequests() or 0
end

-- Sums the counts of the listed clusters, and takes the idle ones off the list. A long list is counted less often.
local function count_anew(handle)
  local seen, kept, requests = {}, {}, 0
  C.pthread_mutex_lock(shared.mutex)
  for name in ffi.string(shared.names, shared.length):gmatch("[^\n]+") do
    local own = seen[name] and 0 or requests_on(handle, name)
    seen[name], requests = true, requests + own
    kept[#kept + 1] = own > 0 and name .. "\n" or nil
  end
  write_names(0, table.concat(kept))
  -- Lua cannot tell which requests in the holding listeners run and which still wait.
  local held = requests_on(handle, contract.clusters.miss) + requests_on(handle, contract.clusters.lingeringMiss)
  shared.requests = requests + math.min(held, requests) / 2
  shared.round, shared.second = shared.round + 1, os.time()
  shared.questions_left = settings.calls_between_counts + #kept / 4
  C.pthread_mutex_unlock(shared.mutex)
end

local in_flight = {}

-- The clusters that this state has listed in a round.
local listed, listed_in

-- Notes a request that is about to go to the cluster.
function in_flight.add(name)
  shared.requests = shared.requests + 1
  if listed_in ~= shared.round then
    listed, listed_in = {}, shared.round
  end
  if not listed[name] then
    listed[name] = true
    C.pthread_mutex_lock(shared.mutex)
    write_names(shared.length, name .. "\n")
    C.pthread_mutex_unlock(shared.mutex)
  end
end

-- The answer includes the requests that have ended since the last count, which is at most a second old.
function in_flight.count(handle)
  shared.questions_left = shared.questions_left - 1
  if shared.questions_left < 0 or shared.second ~= os.time() then
    count_anew(handle)
  end
  return shared.requests
end

-- For a filter's script, which cannot read a cluster's count.
function in_flight.last_count()
  return shared.requests
end

return in_flight
