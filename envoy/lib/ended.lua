-- Counts a pool's calls that have ended in the last seconds. While memory is short, lib/headroom.lua lets a function
-- run more calls at once for those that it has ended. Here a `pool` and a `cluster` are their notes from lib/notes.lua.
-- A script is not told when a call ends. So a cluster's `started` goes up with each call that is sent to it. When the
-- cluster is next chosen, those that no longer run have ended.
-- A pool's `ended` is the count as it stood in the second `ended_at`, and it fades from then on. Its `streak` counts
-- the calls that have ended since a whole minute last passed without one.
local HALF_LIFE_SECONDS = 2

-- lib/headroom.lua halves what an ended call is worth as the heap fills. After four such halvings it is nearly full,
-- and no streak may then be worth a call.
local LONGEST_STREAK = 2 ^ 4

-- The clock may have been set back, so the age has no sign.
local function counts_now(pool)
  local age = math.abs(os.time() - pool.ended_at)
  return pool.ended / 2 ^ (age / HALF_LIFE_SECONDS), age < 60 and pool.streak or 0
end

local ended = {}

function ended.note_start(cluster)
  cluster.started = cluster.started + 1
end

-- A call that has not reached its cluster yet seems to have ended. A later difference is negative, and takes that back.
function ended.note_running(pool, cluster, running)
  local difference = cluster.started - running
  if difference ~= 0 then
    local recent, streak = counts_now(pool)
    cluster.started, pool.ended_at = running, os.time()
    pool.ended = math.max(recent + difference, 0)
    pool.streak = math.min(math.max(streak + difference, 0), LONGEST_STREAK)
  end
end

-- A function that is refused can end no further call, so the streak of one that `is_idle` counts too.
function ended.count(pool, is_idle)
  local recent, streak = counts_now(pool)
  return math.max(recent, is_idle and streak or 0)
end

return ended
