-- Hands a request to the route of this name in the forwarding table (src/envoy/forwarding.ts).
return function(handle, headers, action)
  if action then
    headers:replace("x-fission-envoy-action", action)
  end
  headers:replace("x-fission-envoy-scope", "forward")
  handle:clearRouteCache()
end
