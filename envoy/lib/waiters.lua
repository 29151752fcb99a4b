-- Estimates how many requests wait for each pool, in a table that all Lua states share. Envoy has no such count. The
-- control plane limits the waiters too, but in a flood it can be seconds behind.
-- Each miss adds one. Some misses never get a grant: the caller leaves, the hook refuses, or the call turns out to be
-- async. So the count of a pool that is not known to have a queue is halved with each grant, and every few seconds.
local ffi = require "ffi"
local find_shared = require("lib.shared")

-- Elsewhere lib/heap.lua cannot measure memory, so the counts are of no use.
if ffi.os ~= "Linux" then
  local function none()
    return 0
  end
  return { key = none, count = none, keep = none, add = none, note_grant = none }
end

local fnv = require("lib.fnv")

local HALVING_SECONDS = 5

-- A pool takes the first vacant slot from the one that its key points at. The time to a halving counts from `since`.
local SLOTS, SLOTS_PER_KEY = 4096, 8
ffi.cdef(("typedef struct { struct { unsigned key, since, count; } slots[%d]; } waiters;"):format(SLOTS))
local slots = find_shared("waiters", 1).slots

local function halvings(slot)
  return math.floor(math.abs(os.time() - slot.since) / HALVING_SECONDS)
end

local function count_in(slot)
  return math.floor(slot.count / 2 ^ halvings(slot))
end

local function set_count(slot, count)
  slot.since = count_in(slot) > 0 and slot.since + halvings(slot) * HALVING_SECONDS or os.time()
  slot.count = count
end

local function first_slot(key, is_wanted)
  for step = 0, SLOTS_PER_KEY - 1 do
    local slot = slots[(key + step) % SLOTS]
    if is_wanted(slot, key) then
      return slot
    end
  end
end

local function is_own(slot, key)
  return slot.key == key
end

local function is_vacant(slot)
  return count_in(slot) == 0
end

local waiters = {}

-- The other functions take this in place of the pool's name.
function waiters.key(pool)
  return (select(2, fnv.of(pool)))
end

function waiters.count(key)
  local slot = first_slot(key, is_own)
  return slot and count_in(slot) or 0
end

-- Puts off the halving, for a pool that is known to have a queue.
function waiters.keep(key)
  local slot = first_slot(key, is_own)
  if slot then
    slot.count, slot.since = count_in(slot), os.time()
  end
end

-- `held` is the number that wait already, for all pools. A waiter is not counted if other pools have all of its slots,
-- which takes thousands of them.
function waiters.add(key, held)
  local slot = first_slot(key, is_own) or first_slot(key, is_vacant)
  if slot then
    slot.key = key
    set_count(slot, math.min(count_in(slot), held) + 1)
  end
end

function waiters.note_grant(key, is_queued)
  local slot = first_slot(key, is_own)
  if slot then
    local count = count_in(slot)
    set_count(slot, is_queued and math.max(count - 1, 0) or math.floor(count / 2))
  end
end

return waiters
