-- Renders Fission's proxy errors. Envoy and the hook name the reason in a header and explain it in the body.
local settings = require("settings")
local trace = require("lib.trace")

local errors = {}

local HEADER = "x-fission-envoy-error"
local PLAIN = "error sending request to function"

local REASONS = {
  capacity_exceeded = { 429, "executor" },
  specialization_failed = { 500, "executor" },
  executor_unavailable = { 500, "executor" },
  connection_refused = { 500, "function" },
  dial_error = { 500, "function" },
  function_error = { 500, "function" },
  function_timeout = { 504, "timeout", "no response from function before timeout" },
  stream_idle = { 504, "timeout", "stream aborted: idle timeout" },
  stream_max_duration = { 504, "timeout", "stream aborted: max duration" },
  function_not_found = { 404, "router" },
  control_plane_unavailable = { 503, "router" },
}

-- What debug mode makes of the executor's status.
local DEBUG_STATUS = { ["400"] = 400, ["401"] = 403, ["403"] = 403, ["404"] = 404, ["409"] = 409 }

local function quote(text)
  local escaped = text:gsub('[%c"\\<>&]', function(character)
    return character:find('["\\]') and "\\" .. character or ("\\u%04x"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

local function json_error(request, component, reason, message)
  local id, trace_id = request:get("x-fission-request-id"), trace.parse(request:get("traceparent"))
  local explains = settings.debug and (request:get("x-fission-debug") or ""):lower() == "true"
  return '{"component":' .. quote(component) .. ',"reason":' .. quote(reason)
    .. (id and ',"requestId":' .. quote(id) or "")
    .. (trace_id and ',"traceId":' .. quote(trace_id) or "")
    .. (explains and message ~= "" and ',"message":' .. quote(message) or "")
    .. "}"
end

local function render(request, reason, detail, message)
  local status, component, plain = unpack(REASONS[reason])
  if settings.debug and reason == "specialization_failed" then
    return DEBUG_STATUS[detail] or 500, message
  end
  if settings.structured_errors then
    return status, json_error(request, component, reason, message), component
  end
  return status, plain and (detail ~= "" and plain .. " (" .. detail .. ")" or plain) or PLAIN
end

-- If the response is such an error, rewrites it and returns the reason.
-- It waits for the body, and header objects taken before do not survive that.
function errors.rewrite(handle)
  local reason, detail = (handle:headers():get(HEADER) or ""):match("^(%S+) ?(.*)$")
  if not REASONS[reason] then
    return nil
  end
  local body = handle:body(true)
  local message = body:getBytes(0, body:length())
  local status, text, component = render(handle:requestHeaders(), reason, detail, message)
  body:setBytes(text)
  local response = handle:headers()
  response:remove(HEADER)
  response:replace(":status", status)
  response:replace("content-length", #text)
  response:replace("content-type", component and "application/json" or "text/plain; charset=utf-8")
  if component then
    response:replace("x-fission-component", component)
  end
  return reason
end

return errors
