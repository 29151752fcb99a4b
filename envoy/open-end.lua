-- Gives an answer that has no body an empty one. envoy/linger.lua can then hold back its end and not its headers,
-- which are all that an HTTP/1 client waits for.
function envoy_on_response(handle)
  local headers = handle:headers()
  local is_empty = headers:get(":status") == "204" or headers:get("content-length") == "0"
  if is_empty and handle:streamInfo():protocol() ~= "HTTP/2" then
    handle:body(true)
  end
end
