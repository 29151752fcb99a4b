-- Labels a request for Envoy's stats and access log.
local observe = {}

-- Called once for each request. `entry` is nil without a match; one of `backend` and `reply` is set.
function observe.request(_handle, _info, _entry, _backend, _reply) end -- luacheck: ignore

function observe.response(_handle, _response, _error_reason) end -- luacheck: ignore

return observe
