-- Counts the calls and WebSockets that this Envoy has on all pods. Lua can read a cluster's count only by its name, and
-- each worker has a Lua state for each route table. So the states share a list of the clusters that are in use.
-- A call that passes through the holding listener has more buffers, and counts as one and a half.
-- A count has the fields `requests`, `functions` for the number of functions that have any, and `rest_bytes` for the
-- memory that is in use for all else, such as the configuration.
local contract = require("contract")
local ffi = require "ffi"
local find_shared = require("lib.shared")
local heap_in_use = require("lib.heap")
local requests = require("lib.requests")
local settings = require("settings")

-- Elsewhere lib/heap.lua cannot measure memory, so the count is of no use.
if ffi.os ~= "Linux" then
  local function none()
    return { requests = 0, functions = 0, rest_bytes = 0 }
  end
  return { add = none, add_waiting = none, count = none, last_count = none }
end

-- Each count begins a `round`. A mutex of zeros is an unlocked one. The lock guards `names`. Each of its lines is a
-- cluster's name, which is POOL.NUMBER and perhaps a suffix, or POOL@SECOND for a pool that is busy until that second.
-- The other fields need no lock, since the next count mends an increment that was lost.
ffi.cdef([[
  typedef struct {
    double mutex[8], rest_bytes; char *names; int length, round, second, questions_left, requests, functions;
  } in_flight;
  void *realloc(void *, size_t);
  int pthread_mutex_lock(void *), pthread_mutex_unlock(void *);
]])
local C = ffi.C

local shared = find_shared("in_flight", 3)
local WAIT_SECONDS = 3

local function write_names(offset, lines)
  shared.length = offset + #lines
  shared.names = C.realloc(shared.names, shared.length + 1)
  ffi.copy(shared.names + offset, lines)
end

-- A request takes `stalled_bytes` if it has stalled, and `stall_bytes` less if not. So the memory in use gives only
-- bounds for the rest. The earlier estimate stands while it lies between them.
local function estimate_rest(count)
  local least = heap_in_use() - count * settings.stalled_bytes
  return math.min(math.max(shared.rest_bytes, least), least + count * settings.stall_bytes)
end

-- Sums the counts of the listed clusters, and takes the idle ones off the list. A long list is counted less often.
local function count_anew(handle)
  local seen, is_busy, kept, sum, functions, now = {}, {}, {}, 0, 0, os.time()
  -- No more pools can be waiting than there are requests that wait.
  local waiters = math.max(requests.held(handle), requests.on(handle, contract.clusters.replica))
  C.pthread_mutex_lock(shared.mutex)
  for line, pool, mark, number in ffi.string(shared.names, shared.length):gmatch("(([^\n]+)([.@])(%d+)[.%a]*)\n") do
    local own = not seen[line] and mark == "." and requests.on(handle, line) or 0
    if not seen[line] and mark == "@" and tonumber(number) > now and waiters > 0 then
      own, waiters = 1, waiters - 1
    end
    seen[line], sum = true, sum + own
    if own > 0 then
      functions = functions + (is_busy[pool] and 0 or 1)
      is_busy[pool], kept[#kept + 1] = true, line .. "\n"
    end
  end
  write_names(0, table.concat(kept))
  shared.requests, shared.functions = sum + math.min(requests.held(handle), sum) / 2, functions
  shared.rest_bytes = estimate_rest(shared.requests + waiters)
  shared.round, shared.second = shared.round + 1, now
  shared.questions_left = settings.calls_between_counts + #kept / 4
  C.pthread_mutex_unlock(shared.mutex)
end

-- The lines that this state has listed in a round.
local listed, listed_in

local function list(line)
  if listed_in ~= shared.round then
    listed, listed_in = {}, shared.round
  end
  if not listed[line] then
    listed[line] = true
    C.pthread_mutex_lock(shared.mutex)
    write_names(shared.length, line .. "\n")
    C.pthread_mutex_unlock(shared.mutex)
  end
end

local in_flight = {}

-- Notes a request that is about to go to the cluster.
function in_flight.add(cluster)
  shared.requests = shared.requests + 1
  list(cluster)
end

-- Notes a request that is about to wait for a pod. Envoy has no count of those by pool, so the pool is taken to have
-- one call for a few seconds. The time is rounded, which gives a pool at most two such lines.
function in_flight.add_waiting(pool)
  list(pool .. "@" .. (math.floor(os.time() / WAIT_SECONDS) + 2) * WAIT_SECONDS)
end

-- The answer includes the requests that have ended since the last count, which is at most a second old.
function in_flight.count(handle)
  shared.questions_left = shared.questions_left - 1
  if shared.questions_left < 0 or shared.second ~= os.time() then
    count_anew(handle)
  end
  return shared
end

-- For a filter's script, which cannot read a cluster's count.
function in_flight.last_count()
  return shared
end

return in_flight
