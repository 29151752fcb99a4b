-- Estimates how many requests wait for a pool, in its `notes` from lib/notes.lua. The control plane limits the
-- waiters too, but in a flood it can be seconds behind.
-- Each miss adds one. Some misses never get a grant: the caller leaves, the hook refuses, or the call turns out to be
-- async. So the count of a pool that is not known to have a queue is halved with each grant, and every few seconds.
local HALVING_SECONDS = 5

local waiters = {}

-- The time to a halving counts from the second `halved_at`.
local function halvings(notes)
  return math.floor(math.abs(os.time() - notes.halved_at) / HALVING_SECONDS)
end

function waiters.count(notes)
  return math.floor(notes.waiters / 2 ^ halvings(notes))
end

local function set_count(notes, count)
  notes.halved_at = waiters.count(notes) > 0 and notes.halved_at + halvings(notes) * HALVING_SECONDS or os.time()
  notes.waiters = count
end

-- Puts off the halving, for a pool that is known to have a queue.
function waiters.keep(notes)
  notes.waiters, notes.halved_at = waiters.count(notes), os.time()
end

-- `held` is the number that wait already, for all pools.
function waiters.add(notes, held)
  set_count(notes, math.min(waiters.count(notes), held) + 1)
end

function waiters.note_grant(notes, is_queued)
  local count = waiters.count(notes)
  set_count(notes, is_queued and math.max(count - 1, 0) or math.floor(count / 2))
end

return waiters
