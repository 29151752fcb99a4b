-- Counts the requests that wait for each pool, in a table that all Lua states share. Envoy has no such count, and the
-- control plane can be seconds behind in a flood. A request is counted from its miss until its grant.
-- A script is not told when a waiter leaves or is refused, so a count is halved every few seconds. That also mends a
-- change that was lost because two workers made theirs at once.
local ffi = require "ffi"
local find_shared = require("lib.shared")

-- Elsewhere lib/heap.lua cannot measure memory, so the counts are of no use.
if ffi.os ~= "Linux" then
  local function none()
    return 0
  end
  return { key = none, count = none, keep = none, add = none, remove = none }
end

local fnv = require("lib.fnv")

local HALVING_SECONDS = 5

-- A pool has one of the few slots from its key's place in the table. `since` is the second from which it is halved.
local SLOTS, SLOTS_PER_KEY = 4096, 8
ffi.cdef(("typedef struct { struct { unsigned key, since, count; } slots[%d]; } waiters;"):format(SLOTS))
local slots = find_shared("waiters", 1).slots

local function halvings(slot)
  return math.max(math.floor((os.time() - slot.since) / HALVING_SECONDS), 0)
end

local function count_in(slot)
  return math.floor(slot.count / 2 ^ halvings(slot))
end

local function change(slot, by)
  local count = count_in(slot)
  slot.since = count > 0 and slot.since + halvings(slot) * HALVING_SECONDS or os.time()
  slot.count = math.max(count + by, 0)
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

-- A waiter is not counted if other pools have all of its slots, which takes thousands of them.
function waiters.add(key)
  local slot = first_slot(key, is_own) or first_slot(key, is_vacant)
  if slot then
    slot.key = key
    change(slot, 1)
  end
end

function waiters.remove(key)
  local slot = first_slot(key, is_own)
  if slot then
    change(slot, -1)
  end
end

return waiters
