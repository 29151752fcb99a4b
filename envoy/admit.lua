-- Chooses a request's cluster by Envoy's own counts. This alone keeps a pod within its cap.
local contract = require("contract")
local ended = require("lib.ended")
local headroom = require("lib.headroom")
local in_flight = require("lib.in-flight")
local memo = require("lib.memo")
local notes_of = require("lib.notes")
local record = require("lib.record")
local requests = require("lib.requests")
local waiters = require("lib.waiters")
local worker_number = require("lib.worker")

local MISS, LINGERING_MISS = contract.clusters.miss, contract.clusters.lingeringMiss
local UNGRANTED, SHED, REPLICA = contract.clusters.ungranted, contract.clusters.shed, contract.clusters.replica
local ATTEMPTS, SOCKETS = contract.clusters.attempts, contract.clusters.sockets

-- What this worker remembers of a pool. `count` is the number of its clusters when they were last counted. `in_use`
-- lists the pods that were chosen in the present `second` of the clock, and `last` is the index of the latest choice.
local function new_pool(name, cap)
  return { name = name, cap = cap, queue = name .. contract.clusters.queue, backends = {}, count = 0, second = -1 }
end

-- Each second starts with no pod in use, so that spare pods fall idle and are reaped.
local function keep_time(pool)
  local now = os.time()
  if now ~= pool.second then
    pool.second, pool.in_use, pool.last, pool.running = now, {}, 0, 0
  end
end

local pool_named = memo(function(text)
  local given = record.read(contract.records.pool, text)
  local pool = new_pool(given.name, given.cap)
  pool.is_ranked, pool.needs_hook = given.isRanked, given.cap == 0
  return pool
end)

local grant_named = memo(function(text)
  local given = record.read(contract.records.grant, text)
  local grant = new_pool(given.name, given.cap)
  grant.kind = given.kind
  -- A cluster's name is that of its pool, a dot and a number.
  grant.pool = given.kind == "pool" and given.name or given.name:match("^(.*)%.")
  grant.queue = grant.pool .. contract.clusters.queue
  grant.cluster = given.name .. (given.kind == "sockets" and SOCKETS or "")
  grant.attempts = grant.cluster .. ATTEMPTS
  return grant
end)

local function backend_at(pool, index)
  local backend = pool.backends[index]
  if not backend then
    local name = pool.name .. "." .. index
    backend = { name = name, retired = name .. contract.clusters.retired, attempts = name .. ATTEMPTS }
    pool.backends[index] = backend
  end
  return backend
end

-- The pool's `running` is the sum of the latest counts that have been read of its clusters in this second.
local function is_below(handle, pool, backend)
  local count = requests.on(handle, backend.name)
  pool.running = pool.running + (count or 0) - (backend.read_in == pool.second and backend.requests or 0)
  backend.requests, backend.read_in = count, pool.second
  return count and count < pool.cap
end

local function has_capacity(handle, pool, backend)
  return is_below(handle, pool, backend) and not handle:getCluster(backend.retired)
end

-- A pool's clusters are numbered from 0. A removed pod leaves a sentinel in its place, so the first missing number ends
-- the pool.
local function count_backends(handle, pool)
  local count = 0
  while true do
    local backend = backend_at(pool, count)
    if not (handle:getCluster(backend.name) or handle:getCluster(backend.retired)) then
      return count
    end
    count = count + 1
  end
end

-- Two workers can both see a pod's last capacity and take it, so each prefers pods that the others come to last.
-- Worker 0 goes up from the first pod and worker 1 down from the last; the next two start in the middle, and so on.
local function search_order(count)
  local number = worker_number()
  local pair, part, start = math.floor(number / 2), count, 0
  while pair > 0 do
    part = part / 2
    start, pair = start + part * (pair % 2), math.floor(pair / 2)
  end
  if number % 2 == 0 then
    return math.floor(start), 1
  end
  return math.floor(start) - 1, -1
end

-- Adds a pod with capacity to `in_use`, and returns it. A pod's own `second` is the last in which it was added.
-- `shunned` names a cluster to pass over, because the request has just failed there.
local function take_further(handle, pool, shunned)
  local count = pool.count
  local start, step = search_order(count)
  for tried = 0, count - 1 do
    local backend = backend_at(pool, (start + step * tried) % count)
    if backend.second ~= pool.second and backend.name ~= shunned and has_capacity(handle, pool, backend) then
      backend.second, pool.last = pool.second, #pool.in_use + 1
      pool.in_use[pool.last] = backend
      return backend
    end
  end
  -- Counting walks over all the pool's clusters, so it is done only when the known ones have no capacity.
  pool.count = count_backends(handle, pool)
  return pool.count > count and take_further(handle, pool, shunned)
end

-- The pods in use are tried in a circle from the last choice, as the next is the likeliest to have come free.
-- A further one joins only if all those are full.
local function choose(handle, pool, shunned)
  local in_use, index = pool.in_use, pool.last
  for _ = 1, #in_use do
    index = index % #in_use + 1
    local backend = in_use[index]
    if backend.name ~= shunned and has_capacity(handle, pool, backend) then
      pool.last = index
      return backend
    end
  end
  return take_further(handle, pool, shunned)
end

-- For a request with a sticky key. `ranking` lists the numbers of the pool's clusters, the best first.
local function choose_ranked(handle, pool, ranking)
  for number in ranking:gmatch("%d+") do
    local backend = backend_at(pool, tonumber(number))
    if has_capacity(handle, pool, backend) then
      return backend
    end
  end
end

-- Whether requests wait for this pool. The sentinel outlives a control plane that dies, so it counts only while Envoy
-- has some call open to the control plane.
local function has_queue(handle, pool)
  return handle:getCluster(pool.queue) and handle:getCluster(contract.clusters.replica):numRequests() > 0
end

-- Chooses the cluster for a request with a grant. The grant may be out of date by now, so the count is checked once
-- more.
local function honour(handle, headers, grant)
  if grant.kind == "pool" then
    -- A request that a pod has just failed tries another, if it can.
    local failed = headers:get(contract.headers.failedCluster)
    return failed and choose(handle, grant, failed) or choose(handle, grant)
  end
  return is_below(handle, grant, grant) and handle:getCluster(grant.attempts) and grant
end

-- HTTP/2 has no header that announces a body, so there the method tells whether a request may have one.
local function is_upload(headers)
  local length = tonumber(headers:get("content-length") or "")
  if not length then
    return headers:get(contract.headers.chunked) or headers:get(":method"):find("^P")
  end
  return length >= contract.limits.shortestUpload
end

local function miss_for(headers)
  return is_upload(headers) and LINGERING_MISS or MISS
end

-- For a request that has found no pod. `held` counts those that wait already, for all functions.
local function may_wait(handle, pool, is_queued, held)
  local notes = notes_of(pool.name)
  if is_queued then
    waiters.keep(notes)
  end
  local may = headroom.to_wait(waiters.count(notes), held, in_flight.count(handle))
  if may then
    waiters.add(notes, held)
    in_flight.add_waiting(pool.name)
  end
  return may
end

local function send_to(chosen)
  local cluster = chosen.cluster or chosen.name
  ended.note_start(notes_of(cluster))
  in_flight.add(cluster)
  return chosen.attempts
end

local function run(handle, headers, pool, chosen)
  local notes = notes_of(pool.name)
  ended.note_running(notes, notes_of(chosen.name), chosen.requests)
  local recent = ended.count(notes, pool.running == 0)
  return headroom.to_run(pool.running, recent, in_flight.count(handle), is_upload(headers)) and send_to(chosen)
end

local function find_pod(handle, headers, pool, is_queued)
  return not (pool.needs_hook or is_queued)
    and (pool.is_ranked and choose_ranked(handle, pool, headers:get(contract.headers.ranking)) or choose(handle, pool))
end

local function admit(handle, headers, pool)
  local is_queued = has_queue(handle, pool)
  keep_time(pool)
  local chosen = find_pod(handle, headers, pool, is_queued)
  if chosen then
    return run(handle, headers, pool, chosen) or SHED
  end
  return may_wait(handle, pool, is_queued, requests.held(handle)) and miss_for(headers) or SHED
end

local function send_on(handle, headers, grant)
  keep_time(grant)
  local chosen = honour(handle, headers, grant)
  if not chosen then
    return miss_for(headers)
  end
  local notes = notes_of(grant.pool)
  waiters.note_grant(notes, has_queue(handle, grant))
  ended.note_running(notes, notes_of(chosen.name), chosen.requests)
  local held, all = requests.held(handle), in_flight.count(handle)
  return headroom.to_go_on(grant.running, held, all, is_upload(headers)) and send_to(chosen) or SHED
end

-- The sockets of a function that streams are left out. They are on its pods' own clusters, and count as running calls.
local function count_sockets(handle, pool)
  local sockets = 0
  for index = 0, count_backends(handle, pool) - 1 do
    sockets = sockets + (requests.on(handle, backend_at(pool, index).name .. SOCKETS) or 0)
  end
  return sockets
end

-- A handshake that needs a grant comes here before and after the hook.
local function admit_socket(handle, headers, pool)
  local is_queued, grant = has_queue(handle, pool), headers:get(contract.headers.grant)
  keep_time(pool)
  if headers:get(contract.headers.hookRefusal) then
    return headroom.to_be_refused(requests.held(handle)) and MISS or SHED
  end
  local hook_streams = requests.on(handle, REPLICA)
  if not headroom.to_open(count_sockets(handle, pool), in_flight.count(handle), hook_streams) then
    return SHED
  elseif grant then
    return send_on(handle, headers, grant_named(grant))
  end
  -- Unless its function streams, only a WebSocket's handshake counts against the cap, and the activator sees to that.
  local chosen = headers:get(contract.headers.timers) and find_pod(handle, headers, pool, is_queued)
  if chosen then
    return run(handle, headers, pool, chosen) or SHED
  end
  return may_wait(handle, pool, is_queued, hook_streams) and UNGRANTED or SHED
end

-- Envoy calls this whenever the route is matched. On the public and internal listeners the request has a pool header,
-- and gets a pod or a miss. On the holding listener it has a grant from the hook instead.
function envoy_on_route(handle)
  local headers = handle:headers()
  local pool = headers:get(contract.headers.pool)
  if pool then
    return (headers:get("upgrade") and admit_socket or admit)(handle, headers, pool_named(pool))
  end
  local grant = headers:get(contract.headers.grant)
  -- A trigger's route is matched once before it has named its pool.
  if not grant then
    return contract.clusters.none
  end
  return send_on(handle, headers, grant_named(grant))
end
