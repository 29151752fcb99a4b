-- Gives the notes of the pool or the cluster with this name. They hold the counts that Envoy lacks, in a table that all
-- Lua states share. So they are the same for every worker and listener, and outlast a change of routes. lib/waiters.lua
-- and lib/ended.lua say what the fields mean. Notes must not be kept, since their slot may later go to another name.
-- The table has no lock. An increment that two workers lose between them matters little to these estimates.
local ffi = require "ffi"
local find_shared = require("lib.shared")

-- Only on Linux can lib/heap.lua measure memory, so elsewhere the counts are of no use.
if ffi.os ~= "Linux" then
  return function()
    return { waiters = 0, halved_at = 0, started = 0, ended = 0, ended_at = 0, streak = 0 }
  end
end

local fnv = require("lib.fnv")
local memo = require("lib.memo")

-- A slot's `key` is a hash of its name, and `used_at` is the second in which its notes were last asked for.
local SLOTS, SLOTS_PER_KEY = 16384, 8
ffi.cdef(([[
  typedef struct {
    struct { unsigned key, used_at, waiters, halved_at, started, ended_at, streak; float ended; } slots[%d];
  } all_notes;
]]):format(SLOTS))
local slots = find_shared("all_notes", 1).slots

local key_of = memo(function(name)
  local _, low_half = fnv.of(name)
  return low_half
end)

-- A key's slot is one of the few from where it points. A new key takes the one that has gone longest unused.
local function slot_for(key)
  local oldest = key % SLOTS
  for step = 0, SLOTS_PER_KEY - 1 do
    local index = (key + step) % SLOTS
    if slots[index].key == key then
      return slots[index]
    elseif slots[index].used_at < slots[oldest].used_at then
      oldest = index
    end
  end
  slots[oldest] = { key = key }
  return slots[oldest]
end

return function(name)
  local notes = slot_for(key_of(name))
  notes.used_at = os.time()
  return notes
end
