std = "luajit"
max_line_length = 120
globals = { "envoy_on_request", "envoy_on_response", "envoy_on_route" }
