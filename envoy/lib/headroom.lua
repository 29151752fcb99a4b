-- Says whether a function may have one more request, by the memory that Envoy has in use.
-- A function needs more free memory the more requests it already has. So when memory runs short, the function with the
-- most is refused first and the others still find room. Envoy's overload manager cannot tell functions apart.
local heap_in_use = require("lib.heap")
local settings = require("settings")

-- Free memory is measured up to `settings.shedding_bytes`, the level at which shedding begins. At that level a function
-- may still have a few requests. The number then falls to one as a reserve of `settings.reserve_bytes` is used up.
local FEW = 16
-- What a call or a WebSocket takes on top of its usual memory if it stalls.
local BYTES_TO_STALL = settings.stall_bytes
-- A crowd leaves this much spare for each of its requests, so that a smaller one still finds room.
local BYTES_LEFT_PER_REQUEST = 8 * 1024
-- What Brotli takes for a reply. gzip takes less.
local BYTES_TO_COMPRESS = 700 * 1024
local BYTES_PER_HOOK_STREAM = 12 * 1024
-- lib/waiters.lua forgets real waiters if the control plane stalls for long, and each function may then add another.
-- So once memory is this many reserves past the level, every miss is refused while half of `most_held` are held.
local RESERVES_TO_WAIT = 1.8

local function free_bytes()
  return settings.shedding_bytes - heap_in_use()
end

-- A function's first request needs no free memory, unless so many functions are busy that their first ones could fill
-- the heap. `all` is the count of lib/in-flight.lua.
local function is_first_free(all)
  return all.functions < settings.most_functions
end

-- Whether a function has so few requests of its `own` that it may have another. `earned` is added to its share.
local function has_few(own, free, all, earned)
  local share = math.max(FEW + FEW * free / settings.reserve_bytes, is_first_free(all) and 1 or 0)
  return own + 1 <= math.min(share + earned, FEW)
end

-- Envoy cannot shed an HTTP/1 call or a WebSocket that stalls. This is the memory that would be free were all to stall.
local function spare_bytes(free, all)
  return free - all.requests * BYTES_TO_STALL
end

-- How many calls fit below the level at which Envoy refuses every call, if all of them stall. If the rest of the heap
-- exceeds the level of shedding, the excess is taken to be a flood that Envoy will shed.
local function most_running(all)
  return (settings.refusing_bytes - math.min(all.rest_bytes, settings.shedding_bytes)) / settings.stalled_bytes
end

-- A function whose calls end quickly hoards nothing, so each call that has ended in the last seconds earns it one more.
-- But a caller can mix quick calls with slow ones. So from three quarters of `most_running`, what an ended call earns
-- is halved with each further twentieth. That begins a twentieth sooner for every four calls that the function has
-- `running`. The functions that end the most calls, and run the fewest, keep theirs the longest.
local function worth_of_ended(running, all)
  return math.min(2 ^ (15 - 20 * all.requests / most_running(all) - running / 4), 1)
end

local headroom = {}

-- `running` is the number of requests that the function's pods run already. An upload's body may come long after it has
-- been admitted, and cannot be shed then. So uploads begin to be refused one reserve sooner.
function headroom.to_run(running, ended, all, is_upload)
  if running == 0 and is_first_free(all) then
    return true
  end
  local free = free_bytes()
  local least = math.min(spare_bytes(free, all), is_upload and free - settings.reserve_bytes or free)
  return running * BYTES_LEFT_PER_REQUEST < least or has_few(running, least, all, ended * worth_of_ended(running, all))
end

-- The uploads whose signatures are not yet checked count as the calls of one function that runs alone.
function headroom.to_be_verified(unverified)
  local all = { requests = unverified, functions = 0 }
  local spare = spare_bytes(free_bytes(), all)
  return unverified * BYTES_LEFT_PER_REQUEST < spare or has_few(unverified, spare, all, 0)
end

-- `held` counts the requests that wait, for all functions. One more may wait if they fit the free memory, or if its
-- function `is_modest`. A fixed limit applies too, since a burst is admitted before it has taken its memory.
local function can_hold(held, free, spare, is_modest)
  if held < FEW or free < -RESERVES_TO_WAIT * settings.reserve_bytes and held > settings.most_held / 2 then
    return held < FEW
  end
  return is_modest or held < settings.most_held and held * BYTES_LEFT_PER_REQUEST < spare
end

-- A function is modest if its `own` waiters are few, and no more than an even part of the fixed limit. Unless very many
-- functions are busy, these few need no room to stall. `to_go_on` asks for that room once a waiter has its grant.
function headroom.to_wait(own, held, all)
  local free = free_bytes()
  local spare = spare_bytes(free, all)
  local is_few = has_few(own, is_first_free(all) and free or spare, all, 0)
  return can_hold(held, free, spare, is_few and own * all.functions < settings.most_held)
end

-- A refusal by the holding listener takes as much memory as a wait there, and no function has a claim to one.
function headroom.to_be_refused(held)
  local free = free_bytes()
  return can_hold(held, free, free, false)
end

-- A held request has taken its memory by the time that it has its grant. If the reserve is then used up, or would be
-- were all to stall, the request goes on only as its function's first. An upload may count on more, since it gives
-- back the memory of its body as that is sent.
function headroom.to_go_on(running, held, all, is_upload)
  if (running == 0 or held < FEW) and is_first_free(all) then
    return true
  end
  local free = free_bytes()
  local spare = spare_bytes(free, all) + (is_upload and 1.5 * settings.reserve_bytes or 0)
  return math.min(free, spare) > -settings.reserve_bytes
end

-- A WebSocket lasts long, so one function's sockets may take only half of the reserve. The other half is for functions
-- with few of their `own`. What the `hook_streams` take counts as free, since a socket gives it back once it is open.
function headroom.to_open(own, all, hook_streams)
  local free = free_bytes() + hook_streams * BYTES_PER_HOOK_STREAM
  if own == 0 and is_first_free(all) then
    return free > -settings.reserve_bytes
  end
  return spare_bytes(free, all) > -settings.reserve_bytes * (own < FEW and 1 or 0.5)
end

-- A body that is held whole may use up the reserve. It counts twice, since a copy goes to the control plane. A short
-- one takes no more than the rest of its request does.
function headroom.to_buffer(bytes)
  return bytes < math.max((free_bytes() + settings.reserve_bytes) / 2, BYTES_TO_STALL)
end

-- A compressor takes its memory only as the body comes, so there must be enough for all `compressed` replies again.
-- A stream's body may come much later, when other calls have had the spare memory. So streams must fit one reserve.
function headroom.to_compress(compressed, is_stream, all)
  local spare = spare_bytes(free_bytes(), all)
  return (compressed + 1) * BYTES_TO_COMPRESS < (is_stream and math.min(spare, settings.reserve_bytes) or spare)
end

-- An early answer may wait for its upload only while such waits cannot bring memory to the level of shedding.
function headroom.to_linger()
  return free_bytes() > settings.reserve_bytes
end

return headroom
