-- Returns how many bytes of its heap Envoy has in use.
local ffi = require "ffi"
local find_shared = require("lib.shared")
local settings = require("settings")

-- Envoy's allocator answers the C library's mallinfo with the figure that the overload manager reads. The figure wraps
-- at 4 GiB, and macOS has no such function, so there the heap counts as empty. In both cases admission sees too little,
-- and it is the overload manager that protects Envoy.
if ffi.os ~= "Linux" then
  return function()
    return 0
  end
end

ffi.cdef([[
  struct mallinfo { unsigned before[7], bytes_in_use, after[2]; } mallinfo(void);
  typedef struct { double bytes_in_use, skips; } heap_reading;
]])

-- Reading that figure is slow. While much memory is free, one reading stands for several requests. All states share
-- it, because a state that gets few requests would otherwise go by a reading from before a flood.
local BYTES_FREE_PER_SKIP = 2 * 1024 * 1024
local MOST_SKIPS = 64
local last = find_shared("heap_reading", 1)

return function()
  last.skips = last.skips - 1
  if last.skips < 0 then
    last.bytes_in_use = ffi.C.mallinfo().bytes_in_use
    last.skips = math.min((settings.shedding_bytes - last.bytes_in_use) / BYTES_FREE_PER_SKIP, MOST_SKIPS)
  end
  return last.bytes_in_use
end
