- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: miss
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      http_filters:
        - name: fission.retry-id
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
            mutations:
              request_mutations:
                - append:
                    header:
                      key: x-fission-envoy-retry-id
                      value: "%DYNAMIC_METADATA(fission:retry_id)%"
                    append_action: OVERWRITE_IF_EXISTS_OR_ADD
                - append:
                    header:
                      key: x-fission-envoy-idle-timeout
                      value: "%METADATA(ROUTE:fission.respond:stream_idle)%"
                    append_action: OVERWRITE_IF_EXISTS_OR_ADD
        - name: envoy.filters.http.upstream_codec
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec
      common_http_protocol_options:
        idle_timeout: 0.100s
        max_headers_count: 2000
        max_requests_per_connection: 64
        max_response_headers_kb: 1024
      use_downstream_protocol_config:
        http_protocol_options:
          header_key_format:
            proper_case_words: {}
          enable_trailers: true
        http2_protocol_options:
          max_concurrent_streams: 128
          initial_stream_window_size: 1048576
          initial_connection_window_size: 134217728
          override_stream_error_on_invalid_http_message: true
  per_connection_buffer_limit_bytes: 8192
  circuit_breakers:
    thresholds:
      - max_connections: 4294967295
        max_pending_requests: 4294967295
        max_requests: 4294967295
        max_retries: 4294967295
  load_assignment:
    endpoints:
      - lb_endpoints:
          - endpoint:
              address:
                envoy_internal_address:
                  server_listener_name: holding
              hostname: miss
    cluster_name: miss
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: miss.lingering
  typed_extension_protocol_options: all as before
  per_connection_buffer_limit_bytes: 8192
  circuit_breakers:
    thresholds:
      - max_connections: 4294967295
        max_pending_requests: 4294967295
        max_requests: 4294967295
        max_retries: 4294967295
  load_assignment:
    endpoints:
      - lb_endpoints:
          - endpoint:
              address:
                envoy_internal_address:
                  server_listener_name: holding.lingering
              hostname: miss
    cluster_name: miss.lingering
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: shed
  typed_extension_protocol_options: {}
  load_assignment:
    cluster_name: shed
    policy:
      drop_overloads:
        - category: memory
          drop_percentage:
            numerator: 100
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: ungranted
  typed_extension_protocol_options: {}
- "@type": type.googleapis.com/envoy.type.v3.TokenBucket
  max_tokens: 20
  tokens_per_fill: 20
  fill_interval: 1s
- "@type": type.googleapis.com/envoy.type.v3.TokenBucket
  max_tokens: 20
  tokens_per_fill: 20
  fill_interval: 1s
- "@type": type.googleapis.com/envoy.type.v3.TokenBucket
  max_tokens: 0
  tokens_per_fill: 1
  fill_interval: 1s
- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: holding
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters:
              - name: fission.pause
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.fault.v3.HTTPFault
                  delay:
                    fixed_delay: 0.250s
                    percentage:
                      numerator: 100
                disabled: true
              - name: fission.linger
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.linger
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            or_matcher:
                              predicate:
                                - single_predicate:
                                    input:
                                      name: content-length
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                        header_name: content-length
                                    value_match:
                                      safe_regex:
                                        google_re2: {}
                                        regex: \d{5,}
                                - single_predicate:
                                    input:
                                      name: x-fission-envoy-chunked
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                        header_name: x-fission-envoy-chunked
                                    value_match:
                                      safe_regex:
                                        google_re2: {}
                                        regex: .*
                                - and_matcher:
                                    predicate:
                                      - single_predicate:
                                          input:
                                            name: :method
                                            typed_config:
                                              "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                              header_name: :method
                                          value_match:
                                            safe_regex:
                                              google_re2: {}
                                              regex: P.*
                                      - not_matcher:
                                          single_predicate:
                                            input:
                                              name: content-length
                                              typed_config:
                                                "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                                header_name: content-length
                                            value_match:
                                              safe_regex:
                                                google_re2: {}
                                                regex: .*
                          on_match:
                            action:
                              name: run
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                filter_chain:
                                  typed_config:
                                    - name: fission.linger
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                                        source_codes: {}
                                        default_source_code:
                                          inline_string: Lua with { shedding_bytes = 1901278003, reserve_bytes = 98482258, refusing_bytes = 2098242519, stall_bytes = 81920, stalled_bytes = 131072, most_held = 13647, most_functions = 1127, calls_between_counts = 150, over_http1 = false }
                                        clear_route_cache: false
                                        shared_vm_id: fission
                                    - name: fission.details
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                                        mutations:
                                          response_mutations:
                                            - append:
                                                header:
                                                  key: x-fission-envoy-details
                                                  value: "%RESPONSE_CODE_DETAILS%"
                                                append_action: OVERWRITE_IF_EXISTS_OR_ADD
              - name: fission.hook
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                  request_attributes:
                    - xds.node.id
                  grpc_service:
                    initial_metadata:
                      - key: fission-processor
                        value: hook
                    envoy_grpc:
                      cluster_name: control-plane.replica
                    retry_policy:
                      retry_back_off:
                        base_interval: 0.250s
                        max_interval: 0.500s
                      num_retries: 60
                      retry_on: connect-failure,refused-stream,reset,gateway-error
                  failure_mode_allow: true
                  processing_mode:
                    request_header_mode: SEND
                    response_header_mode: SKIP
                    response_trailer_mode: SEND
                  message_timeout: 3600s
                  mutation_rules:
                    allow_envoy: true
                  forward_rules:
                    allowed_headers:
                      patterns:
                        - exact: x-fission-envoy-failure
                        - exact: x-fission-envoy-failed-cluster
                        - exact: x-fission-envoy-failed-hosts
                        - exact: upgrade
                        - exact: x-fission-function-name
                        - exact: x-fission-function-namespace
                        - exact: x-fission-function-version
                        - exact: x-fission-envoy-retry-id
                        - exact: x-fission-envoy-hook-refusal
                        - exact: x-fission-request-id
                        - exact: traceparent
                        - exact: tracestate
                        - exact: baggage
                        - exact: b3
                        - exact: x-b3-traceid
                        - exact: x-b3-spanid
                        - exact: x-b3-sampled
                        - exact: x-b3-flags
                        - exact: uber-trace-id
                        - exact: x-amzn-trace-id
                        - exact: ot-tracer-traceid
                        - exact: ot-tracer-spanid
                        - exact: ot-tracer-sampled
                  metadata_options:
                    receiving_namespaces:
                      untyped:
                        - fission
                        - fission.hook-headers
                  emit_client_span: false
              - name: fission.handshake-report
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.handshake-report
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            single_predicate:
                              input:
                                name: upgrade
                                typed_config:
                                  "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: upgrade
                              value_match:
                                safe_regex:
                                  google_re2: {}
                                  regex: .*
                          on_match:
                            matcher:
                              matcher_list:
                                matchers:
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: x-fission-envoy-grant
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                            header_name: x-fission-envoy-grant
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: .*
                                    on_match:
                                      action:
                                        name: run
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                          typed_config:
                                            name: fission.hook
                                            typed_config:
                                              "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                                              grpc_service: all as before
                                              failure_mode_allow: true
                                              processing_mode:
                                                request_header_mode: SKIP
                                                response_header_mode: SEND
                                              forward_rules:
                                                allowed_headers:
                                                  patterns:
                                                    - exact: :status
                                              metadata_options:
                                                forwarding_namespaces:
                                                  untyped:
                                                    - fission
                                              observability_mode: true
                                              emit_client_span: false
              - name: fission.distrust
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                  mutations:
                    response_mutations:
                      - append:
                          header:
                            key: x-fission-envoy-error
                            value: "%CEL(response.code_details == 'via_upstream' && !upstream.address.startsWith('envoy:') ? '' : response.headers['x-fission-envoy-error'])%"
                          append_action: OVERWRITE_IF_EXISTS
                          keep_empty_value: true
              - name: envoy.filters.http.router
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                  upstream_http_filters:
                    - name: fission.attempt
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                        extension_config:
                          name: fission.attempt
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                        xds_matcher:
                          matcher_tree:
                            input:
                              name: attempt
                              typed_config:
                                "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                header_name: x-envoy-attempt-count
                            exact_match_map:
                              map:
                                "2":
                                  action:
                                    name: describe
                                    typed_config:
                                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                      typed_config:
                                        name: fission.failure
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                                          mutations:
                                            request_mutations:
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failure-sent
                                                    value: "%UPSTREAM_WIRE_BYTES_SENT%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failure-received
                                                    value: "%UPSTREAM_WIRE_BYTES_RECEIVED%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failure-elapsed
                                                    value: "%DURATION%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failure-held
                                                    value: 0%DYNAMIC_METADATA(fission:held_ms)%
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failure
                                                    value: "%CEL(int(request.headers['x-fission-envoy-failure-sent']) == 0 ? 'unsent' : xds.cluster_metadata.filter_metadata.fission.protocol == 'h2c' ? 'refused' : int(request.headers['x-fission-envoy-failure-elapsed']) - int(request.headers['x-fission-envoy-failure-held']) >= int(xds.cluster_metadata.filter_metadata.fission.timeout_ms) ? 'timeout' : int(request.headers['x-fission-envoy-failure-received']) > 0 ? 'malformed' : request.size == 0 && !('upgrade' in request.headers) && ( request.method in ['GET', 'HEAD', 'OPTIONS', 'TRACE'] || 'idempotency-key' in request.headers || 'x-idempotency-key' in request.headers) ? 'repeatable' : 'reset')%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failed-cluster
                                                    value: "%METADATA(CLUSTER:fission:cluster)%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-failed-hosts
                                                    value: "%REQ(:authority)%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-retry-id
                                                    value: "%DYNAMIC_METADATA(fission:retry_id)%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - append:
                                                  header:
                                                    key: x-fission-envoy-idle-timeout
                                                    value: "%METADATA(ROUTE:fission.respond:stream_idle)%"
                                                  append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                              - remove: x-fission-envoy-failure-sent
                                              - remove: x-fission-envoy-failure-received
                                              - remove: x-fission-envoy-failure-elapsed
                                              - remove: x-fission-envoy-failure-held
                    - name: envoy.filters.http.upstream_codec
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec
                  dynamic_stats: false
                  suppress_envoy_headers: true
            access_log:
              - name: envoy.access_loggers.stderr
                filter:
                  header_filter:
                    header:
                      name: x-fission-envoy-failure
                      string_match:
                        exact: malformed
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StderrAccessLog
                  log_format:
                    text_format_source:
                      inline_string: |
                        [warning] function %REQ(x-fission-function-namespace)%/%REQ(x-fission-function-name)% sent a reply that is not valid HTTP. Look for a Content-Length on a 204, two of them, a header name with a space, or a control character in a value.
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: response.code_details != 'via_upstream'
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: "('x-fission-envoy-shed' in response.headers ? 'overload' : 'x-fission-envoy-error' in response.headers ? re.extract(response.headers['x-fission-envoy-error'], '^[a-z_]*', '\\\\0') : '') != ''"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: failed
                        tags:
                          - name: reason
                            value_format: "%CEL('x-fission-envoy-shed' in response.headers ? 'overload' : 'x-fission-envoy-error' in response.headers ? re.extract(response.headers['x-fission-envoy-error'], '^[a-z_]*', '\\\\0') : '')%"
                      value_fixed: "1"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
            early_header_mutation_extensions:
              - name: envoy.http.early_header_mutation.header_mutation
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations:
                    - append:
                        header:
                          key: x-fission-envoy-chunked
                          value: "%REQ(transfer-encoding)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - remove: proxy-authenticate
                    - remove: proxy-authorization
                    - remove: trailer
                    - append:
                        header:
                          key: x-fission-envoy-proto
                          value: "%REQ(x-forwarded-proto)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
            upgrade_configs:
              - upgrade_type: websocket
            codec_type: AUTO
            stat_prefix: holding
            route_config:
              virtual_hosts:
                - name: functions
                  domains:
                    - "*"
                  routes:
                    - typed_per_filter_config:
                        fission.pause:
                          "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
                          config:
                            "@type": ""
                        fission.hook:
                          "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
                          disabled: true
                      match:
                        headers:
                          - name: x-fission-envoy-pause
                            present_match: true
                        prefix: ""
                      direct_response:
                        status: 204
                    - typed_per_filter_config:
                        fission.hook:
                          "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
                          disabled: true
                      response_headers_to_add:
                        - header:
                            key: x-fission-envoy-error
                            value: stream_idle
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-message
                            value: '"the function sent nothing within its streaming idle timeout"'
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-held
                            value: 0 %REQ(x-fission-envoy-failed-hosts)%
                          append_action: APPEND_IF_EXISTS_OR_ADD
                      match:
                        headers:
                          - name: x-envoy-is-timeout-retry
                            string_match:
                              exact: "true"
                        prefix: ""
                      direct_response:
                        status: 502
                    - typed_per_filter_config:
                        fission.hook:
                          "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
                          disabled: true
                      response_headers_to_add:
                        - header:
                            key: x-fission-envoy-error
                            value: function_timeout
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-message
                            value: '"the function did not answer within its functionTimeout"'
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-held
                            value: 0 %REQ(x-fission-envoy-failed-hosts)%
                          append_action: APPEND_IF_EXISTS_OR_ADD
                      match:
                        headers:
                          - name: x-fission-envoy-failure
                            string_match:
                              exact: timeout
                        prefix: ""
                      direct_response:
                        status: 502
                    - typed_per_filter_config:
                        fission.hook:
                          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute
                          overrides:
                            grpc_service:
                              initial_metadata:
                                - key: fission-processor
                                  value: hook
                              envoy_grpc:
                                cluster_name: control-plane.replica
                              timeout: 1s
                      response_headers_to_add:
                        - header:
                            key: x-fission-envoy-error
                            value: function_error
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-message
                            value: '"the function closed the connection"'
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-held
                            value: 0 %REQ(x-fission-envoy-failed-hosts)%
                          append_action: APPEND_IF_EXISTS_OR_ADD
                      match:
                        headers:
                          - name: x-fission-envoy-failure
                            string_match:
                              exact: reset
                        prefix: ""
                      direct_response:
                        status: 502
                    - typed_per_filter_config:
                        fission.hook:
                          "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
                          disabled: true
                      response_headers_to_add:
                        - header:
                            key: x-fission-envoy-error
                            value: function_error
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-message
                            value: "\"the function's reply is not valid HTTP\""
                          append_action: OVERWRITE_IF_EXISTS_OR_ADD
                        - header:
                            key: x-fission-envoy-held
                            value: 0 %REQ(x-fission-envoy-failed-hosts)%
                          append_action: APPEND_IF_EXISTS_OR_ADD
                      match:
                        headers:
                          - name: x-fission-envoy-failure
                            string_match:
                              exact: malformed
                        prefix: ""
                      direct_response:
                        status: 502
                    - response_headers_to_add:
                        - header:
                            key: x-fission-envoy-held
                            value: "%DYNAMIC_METADATA(fission:held_ms)% %UPSTREAM_REMOTE_ADDRESS%"
                          append_action: APPEND_IF_EXISTS_OR_ADD
                      match:
                        headers:
                          - name: x-fission-envoy-grant
                            present_match: true
                        prefix: ""
                      route:
                        auto_host_rewrite: true
                        timeout: 0s
                        idle_timeout: 0s
                        cluster_specifier_plugin: admit
                    - match:
                        prefix: ""
                      route:
                        cluster: ungranted
                  request_headers_to_add:
                    - header:
                        key: x-forwarded-proto
                        value: "%REQ(x-fission-envoy-proto)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  request_headers_to_remove:
                    - x-forwarded-proto
                    - x-envoy-attempt-count
                    - x-envoy-is-timeout-retry
                  include_request_attempt_count: true
                  retry_policy:
                    retry_on: reset
                    num_retries: 1
                    retry_back_off:
                      base_interval: 0.001s
                  include_is_timeout_retry_header: true
                  request_body_buffer_limit: "1048576"
              request_headers_to_remove:
                - x-fission-envoy-grant
                - x-fission-envoy-retry-id
                - x-fission-envoy-failure
                - x-fission-envoy-failed-cluster
                - x-fission-envoy-failed-hosts
                - x-fission-envoy-idle-timeout
                - x-fission-envoy-proto
                - x-fission-envoy-chunked
              cluster_specifier_plugins:
                - extension:
                    name: admit
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.router.cluster_specifiers.lua.v3.LuaConfig
                      source_code:
                        inline_string: Lua with { shedding_bytes = 1901278003, reserve_bytes = 98482258, refusing_bytes = 2098242519, stall_bytes = 81920, stalled_bytes = 131072, most_held = 13647, most_functions = 1127, calls_between_counts = 150 }
                      default_cluster: miss
              validate_clusters: false
            http_protocol_options:
              ignore_http_11_upgrade:
                - safe_regex:
                    regex: (?i)(?:|[^w].*|w(?:|[^e].*|e(?:|[^b].*|b(?:|[^s].*|s(?:|[^o].*|o(?:|[^c].*|c(?:|[^k].*|k(?:|[^e].*|e(?:|[^t].*|t.+)))))))))
              accept_http_10: true
              default_host_for_http_10: no_host
              header_key_format:
                proper_case_words: {}
              enable_trailers: true
            http2_protocol_options:
              max_concurrent_streams: 128
              initial_stream_window_size: 1048576
              initial_connection_window_size: 134217728
              override_stream_error_on_invalid_http_message: true
            generate_request_id: false
            forward_client_cert_details: ALWAYS_FORWARD_ONLY
            stream_idle_timeout: 0s
            delayed_close_timeout: 0s
            max_request_headers_kb: 2048
            normalize_path: false
            server_header_transformation: PASS_THROUGH
            common_http_protocol_options:
              idle_timeout: 0s
              max_headers_count: 4000
            local_reply_config:
              mappers:
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'fission.held' in metadata.filter_metadata"
                  status_code: 500
                  body:
                    inline_string: error sending request to function
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: retry-after
                        value: "1"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-shed
                        value: yes
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: GE
                              value:
                                default_value: 400
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: (response.code_details.contains('overload') || 'fission.shed' in metadata.filter_metadata || (response.code_details.startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) || response.code_details == 'stream_idle_timeout'
                  status_code: 503
                  body:
                    inline_string: "503 Service Unavailable: the router is near its memory limit, FISSION_ENVOY_HEAP_MIB"
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "8"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: capacity_exceeded
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: executor
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^capacity_exceeded( .*)?$')"
                  status_code: 429
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"executor\",\"reason\":\"capacity_exceeded\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: specialization_failed
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: executor
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^specialization_failed( .*)?$')"
                  status_code: 500
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"executor\",\"reason\":\"specialization_failed\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: executor_unavailable
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: executor
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^executor_unavailable( .*)?$')"
                  status_code: 500
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"executor\",\"reason\":\"executor_unavailable\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: connection_refused
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^connection_refused( .*)?$')"
                  status_code: 500
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"function\",\"reason\":\"connection_refused\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: dial_error
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^dial_error( .*)?$')"
                  status_code: 500
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"function\",\"reason\":\"dial_error\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_error
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^function_error( .*)?$')"
                  status_code: 500
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"function\",\"reason\":\"function_error\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "4"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^function_timeout( .*)?$')"
                  status_code: 504
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"timeout\",\"reason\":\"function_timeout\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "4"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: stream_idle
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^stream_idle( .*)?$')"
                  status_code: 504
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"timeout\",\"reason\":\"stream_idle\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "4"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: stream_max_duration
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^stream_max_duration( .*)?$')"
                  status_code: 504
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"timeout\",\"reason\":\"stream_max_duration\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_not_found
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: router
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^function_not_found( .*)?$')"
                  status_code: 404
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"router\",\"reason\":\"function_not_found\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: control_plane_unavailable
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: router
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '""'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: "'x-fission-envoy-error' in response.headers && response.headers['x-fission-envoy-error'].matches('^control_plane_unavailable( .*)?$')"
                  status_code: 503
                  body_format_override:
                    formatters:
                      - name: envoy.formatter.cel
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.formatter.cel.v3.Cel
                          cel_config:
                            enable_string_concat: true
                            enable_string_functions: true
                    content_type: application/json
                    text_format_source:
                      inline_string: "{\"component\":\"router\",\"reason\":\"control_plane_unavailable\",\"requestId\":\"%CEL(request.headers['x-fission-request-id'].replace(\"\\\\\", r'\\\\').replace(\"\\\"\", r'\\\"').replace(\"<\", r'\\u003c').replace(\">\", r'\\u003e').replace(\"&\", r'\\u0026'))%\",\"traceId\":\"%CEL('traceparent' in request.headers && request.headers['traceparent'].matches('^..-[0-9a-f]{32}-') ? request.headers['traceparent'].substring(3, 35) : response.headers['x-fission-envoy-trace-id'].replace('-', '').substring(0, 32))%\"}"
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "4"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the function did not answer within its functionTimeout"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('upstream_max_stream_duration_reached') || response.code_details.startsWith('response_timeout'))
                  status_code: 504
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "4"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: stream_idle
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the function sent nothing within its streaming idle timeout"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('stream_idle_timeout') || response.code_details.startsWith('upstream_per_try_idle_timeout')) && has(xds.route_metadata) && 'fission.respond' in xds.route_metadata.filter_metadata
                  status_code: 504
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "4"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: stream_max_duration
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: timeout
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the function did not answer within its streaming maximum duration"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('max_duration_timeout'))
                  status_code: 504
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_error
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the function answered a WebSocket handshake as an ordinary request"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('websocket_handshake_unsuccessful')) && (response.code < 300 || 'x-fission-component' in response.headers)
                  status_code: 500
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_error
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the function closed the connection, or did not speak HTTP"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('upstream_reset_before_response_started{connection_termination') || response.code_details.startsWith('upstream_reset_before_response_started{remote_reset') || response.code_details.startsWith('upstream_reset_before_response_started{protocol_error') || response.code_details.startsWith('upstream_reset_before_response_started{local_reset'))
                  status_code: 500
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: connection_refused
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the pod refused the connection, and the request could not be retried; its body may exceed FISSION_ENVOY_RETRY_BUFFER_BYTES"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('upstream_reset_before_response_started')) && response.code_details.contains('refused')
                  status_code: 500
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: dial_error
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the pod could not be dialled, and the request could not be retried; its body may exceed FISSION_ENVOY_RETRY_BUFFER_BYTES"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('upstream_reset_before_response_started'))
                  status_code: 500
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: function_error
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: function
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the connection to the pod failed, and the request could not be retried; its body may exceed FISSION_ENVOY_RETRY_BUFFER_BYTES"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('request_payload_exceeded_retry_buffer_limit'))
                  status_code: 500
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: control_plane_unavailable
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: router
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: "\"the router's control plane did not answer\""
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('no_healthy_upstream')) && xds.cluster_name == 'ungranted'
                  status_code: 503
                  body_format_override: all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-error
                        value: executor_unavailable
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-component
                        value: executor
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-trace-id
                        value: "%UNIQUE_ID%%UNIQUE_ID%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-message
                        value: '"the function has no address"'
                      append_action: ADD_IF_ABSENT
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('no_healthy_upstream') || response.code_details.startsWith('cluster_not_found'))
                  status_code: 500
                  body_format_override: all as before
                - headers_to_add: all as before
                  filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: (response.code_details.startsWith('ext_proc_error'))
                  status_code: 503
                  body_format_override: all as before
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code == 431
                  status_code: 431
                  body:
                    inline_string: "431 Request Header Fields Too Large: the limits are 1024 KiB and 2000 headers"
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details in ["request_header_timeout"]
                  status_code: 408
                  body:
                    inline_string: "408 Request Timeout: the headers took longer than FISSION_ENVOY_HEADERS_TIMEOUT"
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details in ["stream_idle_timeout"]
                  status_code: 408
                  body:
                    inline_string: "408 Request Timeout: the request stalled for longer than FISSION_ENVOY_STALL_TIMEOUT, or while memory was short"
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code == 501 && response.code_details.startsWith('http1.')
                  status_code: 501
                  body:
                    inline_string: Unsupported transfer encoding
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: request.method == 'OPTIONS' && request.path == '*'
                  status_code: 200
                  body:
                    inline_string: ""
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details in ["missing_host_header"]
                  status_code: 400
                  body:
                    inline_string: "400 Bad Request: missing required Host header"
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details in ["route_not_found","absolute_path_rejected","missing_path_rejected","upgrade_failed"]
                  status_code: 404
                  body:
                    inline_string: |
                      404 page not found
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details.matches('^(http1?[.]|path_normalization_failed)')
                  status_code: 400
                  body:
                    inline_string: 400 Bad Request
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
            request_headers_timeout: 0s
            path_with_escaped_slashes_action: KEEP_UNCHANGED
            stream_flush_timeout: 0s
  per_connection_buffer_limit_bytes: 8192
  drain_type: MODIFY_ONLY
  internal_listener: {}
  bypass_overload_manager: true
- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: holding.lingering
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters: all as before
            access_log: all as before
            early_header_mutation_extensions: all as before
            upgrade_configs:
              - upgrade_type: websocket
            codec_type: AUTO
            stat_prefix: holding
            route_config: all as before
            http_protocol_options: all as before
            http2_protocol_options:
              max_concurrent_streams: 128
              initial_stream_window_size: 1048576
              initial_connection_window_size: 134217728
              override_stream_error_on_invalid_http_message: true
            generate_request_id: false
            forward_client_cert_details: ALWAYS_FORWARD_ONLY
            stream_idle_timeout: 86400s
            delayed_close_timeout: 5s
            max_request_headers_kb: 2048
            normalize_path: false
            server_header_transformation: PASS_THROUGH
            common_http_protocol_options:
              idle_timeout: 0s
              max_headers_count: 4000
            local_reply_config: all as before
            request_headers_timeout: 0s
            path_with_escaped_slashes_action: KEEP_UNCHANGED
            stream_flush_timeout: 0s
  per_connection_buffer_limit_bytes: 8192
  drain_type: MODIFY_ONLY
  internal_listener: {}
  bypass_overload_manager: true
- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: internal
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters:
              - name: fission.linger
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.linger
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate: all as before
                          on_match:
                            action:
                              name: run
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                filter_chain:
                                  typed_config:
                                    - name: fission.linger
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                                        source_codes: {}
                                        default_source_code:
                                          inline_string: Lua with { shedding_bytes = 1901278003, reserve_bytes = 98482258, refusing_bytes = 2098242519, stall_bytes = 81920, stalled_bytes = 131072, most_held = 13647, most_functions = 1127, calls_between_counts = 150, over_http1 = true }
                                        clear_route_cache: false
                                        shared_vm_id: fission
                                    - fission.details as before
                disabled: true
              - name: fission.prepare
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes: {}
                  default_source_code:
                    inline_string: Lua with { use_encoded_path = false }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - name: fission.shard
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                disabled: true
              - name: fission.enter-shard
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.set_filter_state.v3.Config
                  clear_route_cache: true
                disabled: true
              - name: fission.headers
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                  mutations:
                    request_mutations:
                      - remove: x-fission-envoy-summary
                    response_mutations:
                      - remove_on_match:
                          key_matcher:
                            prefix: x-fission-envoy-
                      - remove_on_match:
                          key_matcher:
                            prefix: access-control-
                    response_trailers_mutations:
                      - remove_on_match:
                          key_matcher:
                            prefix: x-fission-envoy-
                      - remove_on_match:
                          key_matcher:
                            prefix: access-control-
                    request_trailers_mutations:
                      - remove_on_match:
                          key_matcher:
                            safe_regex:
                              regex: .*
              - name: fission.function-list
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes: {}
                  default_source_code:
                    inline_string: Lua with { use_encoded_path = false, takes_async = false }
                  clear_route_cache: false
                  shared_vm_id: fission
              - name: fission.admit
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.set_filter_state.v3.Config
                  on_request_headers:
                    - object_key: fission.series
                      format_string:
                        text_format_source:
                          inline_string: "%REQ(x-fission-envoy-series)%"
                      factory_key: envoy.string
                  clear_route_cache: true
              - name: fission.choice
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.choice
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate: all as before
                          on_match:
                            action:
                              name: run
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                typed_config:
                                  name: fission.choice
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.filters.http.set_filter_state.v3.Config
                                    on_request_headers:
                                      - object_key: fission.choice
                                        format_string:
                                          text_format_source:
                                            inline_string: "%UPSTREAM_CLUSTER%"
                                        factory_key: envoy.string
                                      - object_key: fission.waited-on
                                        format_string:
                                          text_format_source:
                                            inline_string: "%ROUTE_NAME%"
                                        factory_key: envoy.string
                                      - object_key: fission.series
                                        format_string:
                                          text_format_source:
                                            inline_string: "%CEL(re.extract(request.headers['x-fission-envoy-series'], '[|].*', r'\\0'))%"
                                        factory_key: envoy.string
                                    clear_route_cache: false
                disabled: true
              - name: fission.handshake-hook
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.handshake-hook
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_tree:
                      input:
                        name: choice
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
                          key: fission.choice
                      exact_match_map:
                        map:
                          ungranted:
                            action:
                              name: run
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                typed_config:
                                  name: fission.handshake
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                                    request_attributes:
                                      - xds.node.id
                                    grpc_service:
                                      initial_metadata:
                                        - key: fission-processor
                                          value: handshake
                                      envoy_grpc:
                                        cluster_name: control-plane.replica
                                      retry_policy:
                                        retry_back_off:
                                          base_interval: 0.250s
                                          max_interval: 0.500s
                                        num_retries: 60
                                        retry_on: connect-failure,refused-stream,reset,gateway-error
                                    failure_mode_allow: true
                                    processing_mode:
                                      request_header_mode: SEND
                                      response_header_mode: SKIP
                                      response_trailer_mode: SEND
                                    message_timeout: 3600s
                                    mutation_rules:
                                      allow_envoy: true
                                    forward_rules: all as before
                                    metadata_options:
                                      receiving_namespaces:
                                        untyped:
                                          - fission
                                          - fission.hook-headers
                                    emit_client_span: false
                disabled: true
              - name: fission.granted
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.granted
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_tree:
                      input:
                        name: choice
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
                          key: fission.choice
                      exact_match_map:
                        map:
                          ungranted:
                            action:
                              name: run
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                                filter_chain:
                                  typed_config:
                                    - name: fission.granted
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                                        mutations:
                                          request_mutations:
                                            - append:
                                                header:
                                                  key: x-fission-envoy-grant
                                                  value: "%DYNAMIC_METADATA(fission.hook-headers:x-fission-envoy-grant)%"
                                                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                            - append:
                                                header:
                                                  key: x-fission-envoy-hook-refusal
                                                  value: "%DYNAMIC_METADATA(fission.hook-headers:x-fission-envoy-hook-refusal)%"
                                                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                            - append:
                                                header:
                                                  key: x-envoy-upstream-rq-timeout-ms
                                                  value: "%DYNAMIC_METADATA(fission.hook-headers:x-envoy-upstream-rq-timeout-ms)%"
                                                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                                    - name: fission.granted
                                      typed_config:
                                        "@type": type.googleapis.com/envoy.extensions.filters.http.set_filter_state.v3.Config
                                        clear_route_cache: true
                disabled: true
              - name: fission.handshake-report
                typed_config: all as before
                disabled: true
              - name: fission.dispatch
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes: {}
                  default_source_code:
                    inline_string: Lua with { use_encoded_path = false, takes_async = false, is_routes_own = false }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - name: fission.respond
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.respond
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                      source_codes: {}
                      default_source_code:
                        inline_string: Lua with { longest_sniffed_body = 262144 }
                      clear_route_cache: false
                      shared_vm_id: fission
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            not_matcher:
                              or_matcher:
                                predicate:
                                  - not_matcher:
                                      single_predicate:
                                        input:
                                          name: content-type
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                            header_name: content-type
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: .*
                                  - single_predicate:
                                      input:
                                        name: content-type
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: content-type
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: location
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: location
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: server
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: server
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: etag
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: etag
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: date
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: date
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: expires
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: expires
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: last-modified
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: last-modified
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: age
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: age
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: access-control-allow-origin
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: access-control-allow-origin
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: access-control-allow-credentials
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: access-control-allow-credentials
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: access-control-max-age
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: access-control-max-age
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*,[^ ].*
                                  - single_predicate:
                                      input:
                                        name: x-fission-envoy-own-vary
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: x-fission-envoy-own-vary
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*
                                  - single_predicate:
                                      input:
                                        name: access-control-allow-origin
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: access-control-allow-origin
                                      value_match:
                                        exact: "*"
                                  - single_predicate:
                                      input:
                                        name: connection
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: connection
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: (?i)(?:|[^k].*|k(?:|[^e].*|e(?:|[^e].*|e(?:|[^p].*|p(?:|[^-].*|-(?:|[^a].*|a(?:|[^l].*|l(?:|[^i].*|i(?:|[^v].*|v(?:|[^e].*|e.+))))))))))
                                  - single_predicate:
                                      input:
                                        name: grpc-message
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: grpc-message
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*
                                  - single_predicate:
                                      input:
                                        name: x-fission-envoy-shed
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: x-fission-envoy-shed
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*
                                  - single_predicate:
                                      input:
                                        name: x-fission-envoy-held
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: x-fission-envoy-held
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*
                                  - single_predicate:
                                      input:
                                        name: x-fission-envoy-error
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.type.matcher.v3.HttpResponseHeaderMatchInput
                                          header_name: x-fission-envoy-error
                                      value_match:
                                        safe_regex:
                                          google_re2: {}
                                          regex: .*
                          on_match:
                            action:
                              name: skip
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
              - envoy.filters.http.router as before
            access_log:
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - status_code_filter:
                          comparison:
                            op: GE
                            value:
                              default_value: 500
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: "((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_max_stream_duration_reached') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('response_timeout')) ? 'function_timeout' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('stream_idle_timeout') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_per_try_idle_timeout')) && has(xds.route_metadata) && 'fission.respond' in xds.route_metadata.filter_metadata ? 'stream_idle' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('max_duration_timeout')) ? 'stream_max_duration' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('websocket_handshake_unsuccessful')) && (response.code < 300 || 'x-fission-component' in response.headers) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{connection_termination') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{protocol_error') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{local_reset')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) && ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('refused') ? 'connection_refused' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) ? 'dial_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_exceeded_retry_buffer_limit')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream')) && xds.cluster_name == 'ungranted' ? 'control_plane_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('cluster_not_found')) ? 'executor_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('ext_proc_error')) ? 'control_plane_unavailable' : '') != ''"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: failed
                        tags:
                          - name: reason
                            value_format: "%CEL((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_max_stream_duration_reached') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('response_timeout')) ? 'function_timeout' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('stream_idle_timeout') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_per_try_idle_timeout')) && has(xds.route_metadata) && 'fission.respond' in xds.route_metadata.filter_metadata ? 'stream_idle' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('max_duration_timeout')) ? 'stream_max_duration' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('websocket_handshake_unsuccessful')) && (response.code < 300 || 'x-fission-component' in response.headers) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{connection_termination') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{protocol_error') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{local_reset')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) && ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('refused') ? 'connection_refused' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) ? 'dial_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_exceeded_retry_buffer_limit')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream')) && xds.cluster_name == 'ungranted' ? 'control_plane_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('cluster_not_found')) ? 'executor_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('ext_proc_error')) ? 'control_plane_unavailable' : '')%"
                      value_fixed: "1"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.stats
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: requests
                        tags:
                          - name: of
                            value_format: "%RESPONSE_CODE%_%FILTER_STATE(fission.series:PLAIN)%"
                          - name: headers
                            value_format: "%COMMON_DURATION(DS_RX_BEG:DS_TX_BEG:ms)%"
                            rules:
                              matcher_list:
                                matchers:
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-4]\\d{0}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "0"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-0]\\d{1}|\\d{1,1}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "1"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-1]\\d{1}|2[0-4]\\d{0}|\\d{1,1}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "2"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-4]\\d{1}|\\d{1,1}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "3"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-0]\\d{2}|\\d{1,2}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "4"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-1]\\d{2}|2[0-4]\\d{1}|\\d{1,2}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "5"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-4]\\d{2}|\\d{1,2}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "6"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-0]\\d{3}|\\d{1,3}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "7"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-1]\\d{3}|2[0-4]\\d{2}|\\d{1,3}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "8"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-4]\\d{3}|\\d{1,3}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "9"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: "[0-0]\\d{4}|\\d{1,4}"
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "10"
                                  - predicate:
                                      single_predicate:
                                        input:
                                          name: value
                                          typed_config:
                                            "@type": type.googleapis.com/envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput
                                        value_match:
                                          safe_regex:
                                            google_re2: {}
                                            regex: \d+
                                    on_match:
                                      action:
                                        name: rename
                                        typed_config:
                                          "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                          update_tag:
                                            new_tag_value: "11"
                              on_no_match:
                                action:
                                  name: rename
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.matching.actions.transform_stat.v3.TransformStat
                                    update_tag:
                                      new_tag_value: none
                          - name: end
                            value_format: "%DURATION%"
                            rules: all as before
                          - name: on
                            value_format: "%ROUTE_NAME%"
                      value_fixed: "1"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.stats
                filter:
                  status_code_filter:
                    comparison:
                      op: GE
                      value:
                        default_value: 1
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: headers_us
                        tags:
                          - name: of
                            value_format: "%RESPONSE_CODE%_%FILTER_STATE(fission.series:PLAIN)%"
                      value_format: "%COMMON_DURATION(DS_RX_BEG:DS_TX_BEG:us)%"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.stats
                filter:
                  duration_filter:
                    comparison:
                      op: GE
                      value:
                        default_value: 1
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: end_ms
                        tags:
                          - name: of
                            value_format: "%RESPONSE_CODE%_%FILTER_STATE(fission.series:PLAIN)%"
                      value_format: "%DURATION%"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.stats
                filter:
                  duration_filter:
                    comparison:
                      op: GE
                      value:
                        default_value: 1000
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: ticked_ms
                        tags:
                          - name: of
                            value_format: "%RESPONSE_CODE%_%FILTER_STATE(fission.series:PLAIN)%"
                      value_format: "%DURATION%"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.http_grpc
                filter:
                  or_filter:
                    filters:
                      - and_filter:
                          filters:
                            - or_filter:
                                filters:
                                  - status_code_filter:
                                      comparison:
                                        op: GE
                                        value:
                                          default_value: 500
                                  - or_filter:
                                      filters:
                                        - response_flag_filter:
                                            flags:
                                              - UC
                                              - UR
                                              - LR
                                              - UPE
                                              - UT
                                              - UMSDR
                                              - SI
                                              - DT
                                              - OM
                                        - and_filter:
                                            filters:
                                              - duration_filter:
                                                  comparison:
                                                    op: GE
                                                    value:
                                                      default_value: 500
                                              - extension_filter:
                                                  name: envoy.access_loggers.extension_filters.cel
                                                  typed_config:
                                                    "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                                    expression: (response.code_details.startsWith('max_duration_timeout') || response.code_details.startsWith('downstream_local_disconnect'))
                            - extension_filter:
                                name: envoy.access_loggers.extension_filters.process_ratelimit
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.process_ratelimit.v3.ProcessRateLimitFilter
                                  dynamic_config:
                                    resource_name: failed
                                    config_source:
                                      ads: {}
                                      initial_fetch_timeout: 0s
                                      resource_api_version: V3
                      - and_filter:
                          filters:
                            - or_filter:
                                filters:
                                  - status_code_filter:
                                      comparison:
                                        op: GE
                                        value:
                                          default_value: 400
                                  - status_code_filter:
                                      comparison:
                                        op: EQ
                                        value:
                                          default_value: 0
                            - status_code_filter:
                                comparison:
                                  op: LE
                                  value:
                                    default_value: 499
                            - extension_filter:
                                name: envoy.access_loggers.extension_filters.process_ratelimit
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.process_ratelimit.v3.ProcessRateLimitFilter
                                  dynamic_config:
                                    resource_name: refused
                                    config_source:
                                      ads: {}
                                      initial_fetch_timeout: 0s
                                      resource_api_version: V3
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.process_ratelimit
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.process_ratelimit.v3.ProcessRateLimitFilter
                            dynamic_config:
                              resource_name: watched
                              config_source:
                                ads: {}
                                initial_fetch_timeout: 0s
                                resource_api_version: V3
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    custom_tags:
                      - tag: series
                        value: "%FILTER_STATE(fission.series:PLAIN)%"
                      - tag: requestId
                        value: "%REQ(x-fission-request-id):128%"
                      - tag: method
                        value: "%REQ(:method):16%"
                      - tag: durationMs
                        value: "%DURATION%"
                      - tag: client
                        value: "%CEL(source.address.startsWith('[::]') ? '' : re.extract(source.address, r'^\\[?(.*?)\\]?:\\d+$', r'\\1'))%"
                      - tag: reason
                        value: "%CEL(!has(response.code) || response.code < 300 || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('unconditional_drop_overload')) ? '' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : has(xds.route_name) && xds.route_name.contains('/') && (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : response.code == 401 && !has(upstream.address) ? 'unauthorized' : '')%%CEL(!has(response.code) || response.code < 200 ? ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : '') : ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details) == 'via_upstream' ? (response.code < 400 ? '' : !(has(upstream.address) && !upstream.address.startsWith('envoy:')) && 'fission.log' in metadata.filter_metadata && metadata.filter_metadata['fission.log'].reason != '' ? metadata.filter_metadata['fission.log'].reason : '') : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_max_stream_duration_reached') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('response_timeout')) ? 'function_timeout' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('stream_idle_timeout') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_per_try_idle_timeout')) && has(xds.route_metadata) && 'fission.respond' in xds.route_metadata.filter_metadata ? 'stream_idle' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('max_duration_timeout')) ? 'stream_max_duration' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('websocket_handshake_unsuccessful')) && (response.code < 300 || 'x-fission-component' in response.headers) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{connection_termination') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{protocol_error') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{local_reset')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) && ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('refused') ? 'connection_refused' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) ? 'dial_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_exceeded_retry_buffer_limit')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream')) && xds.cluster_name == 'ungranted' ? 'control_plane_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('cluster_not_found')) ? 'executor_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('ext_proc_error')) ? 'control_plane_unavailable' : !(has(upstream.address) && !upstream.address.startsWith('envoy:')) && 'fission.log' in metadata.filter_metadata && metadata.filter_metadata['fission.log'].reason != '' ? metadata.filter_metadata['fission.log'].reason : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_after_response_started') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('downstream_local_disconnect')) ? 'broken_off' : response.code == 404 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'no_route' : response.code == 405 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'method_not_allowed' : '')%"
                      - tag: backend
                        value: "%CEL(has(upstream.address) && !upstream.address.startsWith('envoy:') ? upstream.address : 'fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].backend : '')%"
                      - tag: heldMs
                        value: "%TYPED_CEL(('fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].held_ms : 0.0) + ('fission' in metadata.filter_metadata ? double(metadata.filter_metadata['fission'].held_ms) : 0.0))%"
                      - tag: listener
                        value: internal
                    log_name: requests
                    grpc_service:
                      envoy_grpc:
                        cluster_name: control-plane.replica
                    buffer_flush_interval: 0.500s
                    transport_api_version: V3
              - name: envoy.access_loggers.stats
                filter:
                  or_filter:
                    filters:
                      - all as before
                      - status_code_filter:
                          comparison:
                            op: EQ
                            value:
                              default_value: 0
                      - and_filter:
                          filters:
                            - status_code_filter:
                                comparison:
                                  op: GE
                                  value:
                                    default_value: 400
                            - metadata_filter:
                                matcher:
                                  path:
                                    - key: reason
                                  filter: fission.log
                                  value:
                                    present_match: true
                                match_if_key_not_found: false
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: failures
                        tags:
                          - name: of
                            value_format: "%RESPONSE_CODE%_%FILTER_STATE(fission.series:PLAIN)%"
                          - name: reason
                            value_format: "_%CEL(!has(response.code) || response.code < 300 || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('unconditional_drop_overload')) ? '' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : has(xds.route_name) && xds.route_name.contains('/') && (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : response.code == 401 && !has(upstream.address) ? 'unauthorized' : '')%%CEL(!has(response.code) || response.code < 200 ? ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : '') : ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details) == 'via_upstream' ? (response.code < 400 ? '' : !(has(upstream.address) && !upstream.address.startsWith('envoy:')) && 'fission.log' in metadata.filter_metadata && metadata.filter_metadata['fission.log'].reason != '' ? metadata.filter_metadata['fission.log'].reason : '') : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_max_stream_duration_reached') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('response_timeout')) ? 'function_timeout' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('stream_idle_timeout') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_per_try_idle_timeout')) && has(xds.route_metadata) && 'fission.respond' in xds.route_metadata.filter_metadata ? 'stream_idle' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('max_duration_timeout')) ? 'stream_max_duration' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('websocket_handshake_unsuccessful')) && (response.code < 300 || 'x-fission-component' in response.headers) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{connection_termination') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{protocol_error') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{local_reset')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) && ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('refused') ? 'connection_refused' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) ? 'dial_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_exceeded_retry_buffer_limit')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream')) && xds.cluster_name == 'ungranted' ? 'control_plane_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('cluster_not_found')) ? 'executor_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('ext_proc_error')) ? 'control_plane_unavailable' : !(has(upstream.address) && !upstream.address.startsWith('envoy:')) && 'fission.log' in metadata.filter_metadata && metadata.filter_metadata['fission.log'].reason != '' ? metadata.filter_metadata['fission.log'].reason : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_after_response_started') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('downstream_local_disconnect')) ? 'broken_off' : response.code == 404 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'no_route' : response.code == 405 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'method_not_allowed' : '')%"
                          - name: on
                            value_format: "%ROUTE_NAME%"
                      value_fixed: "1"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.stderr
                filter:
                  and_filter:
                    filters:
                      - response_flag_filter:
                          flags:
                            - DPE
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: "!(response.code_details.contains('overload') || 'fission.shed' in metadata.filter_metadata || (response.code_details.startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:'))"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StderrAccessLog
                  log_format:
                    text_format_source:
                      inline_string: |
                        [warning] %DOWNSTREAM_DIRECT_REMOTE_ADDRESS% sent a request that is not valid HTTP (%RESPONSE_CODE_DETAILS%). Look for headers beyond the limits, a header name with a space, or bytes outside ASCII in its URL.
            early_header_mutation_extensions:
              - name: envoy.http.early_header_mutation.header_mutation
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations:
                    - remove_on_match:
                        key_matcher:
                          safe_regex:
                            regex: x[^a-z0-9]envoy[^a-z0-9].*|x[^a-z0-9]fission[^a-z0-9]envoy[^a-z0-9].*|x[^a-z0-9]fission[^a-z0-9]params[^a-z0-9].*|x[^a-z0-9-](?:fission|forwarded)[^a-z0-9].*|x-(?:fission|forwarded)(?:-.*)?[^a-z0-9-].*
                    - append:
                        header:
                          key: x-fission-envoy-chunked
                          value: "%REQ(transfer-encoding)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-request-id
                          value: "%UNIQUE_ID%"
                        append_action: ADD_IF_ABSENT
                    - append:
                        header:
                          key: x-fission-full-url
                          value: "%REQ(:path)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-blank
                          value: "%REQ(forwarded?x-forwarded-host)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-blank
                          value: ""
                        append_action: OVERWRITE_IF_EXISTS
                        keep_empty_value: true
                    - append:
                        header:
                          key: x-fission-envoy-forwarded
                          value: host=%REQ(:authority)%;
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: forwarded
                          value: "%REQ(x-fission-envoy-blank?x-fission-envoy-forwarded)%"
                        append_action: ADD_IF_ABSENT
                    - append:
                        header:
                          key: x-forwarded-host
                          value: "%REQ(x-fission-envoy-blank?:authority)%"
                        append_action: ADD_IF_ABSENT
                    - remove: x-fission-envoy-blank
                    - remove: x-fission-envoy-forwarded
                    - append:
                        header:
                          key: x-fission-envoy-summary
                          value: "%PATH(NQ:PATH)%\t%REQ(:method)%%REQ(content-length)%\t%REQ(x-fission-envoy-chunked)%%REQ(upgrade)%%REQ(x-fission-invoke-mode)%\t%REQ(x-fission-request-id)%\t%REQ(traceparent)% %REQ(tracestate)%\t%REQ(content-type)%%REQ(authorization)%%REQ(origin)%%REQ(referer)%%REQ(user-agent)%%REQ(if-modified-since)%%REQ(if-unmodified-since)%%REQ(if-range)%%REQ(x-forwarded-host)%%REQ(x-forwarded-proto)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-scope
                          value: internal
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - remove: x-fission-function-version
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%REQ(x-fission-envoy-new-trace):8%%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%REQ(x-fission-envoy-new-trace):16%%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%REQ(x-fission-envoy-new-trace):24%%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "00-%REQ(x-fission-envoy-new-trace):32%-%REQ(x-fission-envoy-new-trace):16%-%CEL(request.headers['x-fission-envoy-new-trace'] < '19999999' ? '01' : '00')%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - remove: proxy-authenticate
                    - remove: proxy-authorization
                    - remove: trailer
                    - append:
                        header:
                          key: x-fission-envoy-proto
                          value: "%REQ(x-forwarded-proto)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
            upgrade_configs:
              - upgrade_type: websocket
            codec_type: HTTP1
            stat_prefix: internal
            http_protocol_options:
              ignore_http_11_upgrade:
                - safe_regex:
                    regex: (?i)(?:|[^w].*|w(?:|[^e].*|e(?:|[^b].*|b(?:|[^s].*|s(?:|[^o].*|o(?:|[^c].*|c(?:|[^k].*|k(?:|[^e].*|e(?:|[^t].*|t.+)))))))))
              accept_http_10: true
              default_host_for_http_10: no_host
              header_key_format:
                proper_case_words: {}
            drain_timeout: 0.500s
            generate_request_id: false
            forward_client_cert_details: ALWAYS_FORWARD_ONLY
            stream_idle_timeout: 120s
            delayed_close_timeout: 0s
            max_request_headers_kb: 1024
            normalize_path: false
            scoped_routes:
              name: routes
              scope_key_builder:
                fragments:
                  - header_value_extractor:
                      name: x-fission-envoy-scope
                      index: 0
              rds_config_source:
                ads: {}
                initial_fetch_timeout: 0s
                resource_api_version: V3
              scoped_rds:
                scoped_rds_config_source:
                  ads: {}
                  initial_fetch_timeout: 0s
                  resource_api_version: V3
            server_header_transformation: PASS_THROUGH
            common_http_protocol_options:
              idle_timeout: 3600s
              max_headers_count: 2000
            local_reply_config:
              mappers:
                - all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: retry-after
                        value: "1"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-envoy-shed
                        value: yes
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: GE
                              value:
                                default_value: 400
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: |-
                                request.protocol == 'HTTP/2'
                                  && !('content-type' in request.headers && request.headers['content-type'].startsWith('application/grpc')) && (response.code_details.contains('overload') || 'fission.shed' in metadata.filter_metadata || (response.code_details.startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:'))
                  status_code: 503
                  body:
                    inline_string: ""
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add: all as before
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: GE
                              value:
                                default_value: 400
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: (response.code_details.contains('overload') || 'fission.shed' in metadata.filter_metadata || (response.code_details.startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:'))
                  status_code: 503
                  body:
                    inline_string: "503 Service Unavailable: the router is near its memory limit, FISSION_ENVOY_HEAP_MIB"
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
            request_headers_timeout: 60s
            path_with_escaped_slashes_action: KEEP_UNCHANGED
            stream_flush_timeout: 300s
  socket_options:
    - name: "18"
      description: TCP_USER_TIMEOUT
      level: "6"
      int_value: "60000"
      state: STATE_PREBIND
    - name: "25"
      description: TCP_NOTSENT_LOWAT
      level: "6"
      int_value: "65536"
      state: STATE_PREBIND
    - name: "9"
      description: TCP_DEFER_ACCEPT
      level: "6"
      int_value: "1"
      state: STATE_PREBIND
  address:
    socket_address:
      address: 0.0.0.0
      port_value: 8889
  per_connection_buffer_limit_bytes: 16384
  listener_filters_timeout: 2s
  traffic_direction: INBOUND
  connection_balance_config:
    exact_balance: {}
  max_connections_to_accept_per_socket_event: 16
- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: public
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters:
              - fission.linger as before
              - fission.prepare as before
              - name: fission.shard
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                disabled: true
              - name: fission.enter-shard
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.set_filter_state.v3.Config
                  clear_route_cache: true
                disabled: true
              - name: fission.allow-from
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                disabled: true
              - name: fission.no-provider
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                disabled: true
              - name: fission.caller
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                disabled: true
              - name: fission.to-limit
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes:
                    limit:
                      inline_string: Lua with {  }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - name: fission.rate-limit
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                  stat_prefix: policy
                disabled: true
              - name: fission.from-limit
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes:
                    limit:
                      inline_string: Lua with {  }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - name: fission.headers
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                  mutations:
                    request_mutations:
                      - remove: x-fission-envoy-summary
                    response_mutations:
                      - remove_on_match:
                          key_matcher:
                            prefix: x-fission-envoy-
                    response_trailers_mutations:
                      - remove_on_match:
                          key_matcher:
                            prefix: x-fission-envoy-
                    request_trailers_mutations:
                      - remove_on_match:
                          key_matcher:
                            safe_regex:
                              regex: .*
              - name: fission.sticky
                typed_config: all as before
                disabled: true
              - name: fission.body-limit
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.body-limit
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                disabled: true
              - name: fission.webhook-verdict
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                disabled: true
              - name: fission.whole-body
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.whole-body
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                disabled: true
              - fission.admit as before
              - fission.choice as before
              - fission.handshake-hook as before
              - fission.granted as before
              - fission.handshake-report as before
              - name: fission.reenter
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes: {}
                  default_source_code:
                    inline_string: Lua with { root = "public" }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - name: fission.capture
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
                disabled: true
              - name: fission.route-script
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes:
                    template:
                      inline_string: Lua with { use_encoded_path = false, takes_async = false, is_routes_own = false }
                    async:
                      inline_string: Lua with { use_encoded_path = false, takes_async = false, is_routes_own = true }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - fission.dispatch as before
              - name: fission.after-compress
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes:
                    compress:
                      inline_string: Lua with { shedding_bytes = 1901278003, reserve_bytes = 98482258, refusing_bytes = 2098242519, stall_bytes = 81920, stalled_bytes = 131072, most_held = 13647, most_functions = 1127, calls_between_counts = 150, begun = "compressions_begun", ended = "compressions_ended" }
                  stat_prefix: shared.counter
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - name: fission.brotli
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
                  compressor_library:
                    name: brotli
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.compression.brotli.compressor.v3.Brotli
                      window_bits: 16
                      input_block_bits: 16
                  response_direction_config:
                    uncompressible_response_codes:
                      - 206
                    common_config:
                      content_type_matcher:
                        - prefix: text/
                          ignore_case: true
                        - suffix: json
                          ignore_case: true
                        - suffix: xml
                          ignore_case: true
                        - suffix: yaml
                          ignore_case: true
                        - exact: application/javascript
                          ignore_case: true
                        - exact: application/wasm
                          ignore_case: true
                      enabled:
                        default_value: false
                        runtime_key: fission.brotli
                    weaken_etag_on_compress: true
                disabled: true
              - name: fission.gzip
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
                  compressor_library:
                    name: gzip
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.compression.gzip.compressor.v3.Gzip
                  response_direction_config:
                    uncompressible_response_codes:
                      - 206
                    common_config:
                      content_type_matcher: all as before
                      enabled:
                        default_value: false
                        runtime_key: fission.gzip
                    weaken_etag_on_compress: true
                disabled: true
              - name: fission.before-compress
                typed_config: all as before
                disabled: true
              - fission.respond as before
              - envoy.filters.http.router as before
            access_log:
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - metadata_filter:
                          matcher:
                            path:
                              - key: compressions_begun
                            filter: fission.compressed
                            value:
                              present_match: true
                          match_if_key_not_found: false
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: shared
                        tags:
                          - name: counter
                            value_format: compressions_ended
                      value_fixed: "1"
                  stats_scope:
                    prefix: http.public.lua
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - and_filter:
                          filters:
                            - or_filter:
                                filters:
                                  - status_code_filter:
                                      comparison:
                                        op: GE
                                        value:
                                          default_value: 400
                                  - status_code_filter:
                                      comparison:
                                        op: EQ
                                        value:
                                          default_value: 308
                            - extension_filter:
                                name: envoy.access_loggers.extension_filters.cel
                                typed_config:
                                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                                  expression: "has(xds.route_name) && xds.route_name.contains('/') && (!(response.code_details.startsWith('unconditional_drop_overload')) && (response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : '') != '')"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: refused
                        tags:
                          - name: by
                            value_format: "%CEL(response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : '')%"
                          - name: trigger
                            value_format: "%ROUTE_NAME%"
                      value_fixed: "1"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config: all as before
              - name: envoy.access_loggers.stats
                filter:
                  log_type_filter:
                    types:
                      - DownstreamEnd
                typed_config: all as before
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - status_code_filter:
                          comparison:
                            op: GE
                            value:
                              default_value: 1
                typed_config: all as before
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - duration_filter:
                          comparison:
                            op: GE
                            value:
                              default_value: 1
                typed_config: all as before
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - duration_filter:
                          comparison:
                            op: GE
                            value:
                              default_value: 1000
                typed_config: all as before
              - name: envoy.access_loggers.http_grpc
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    custom_tags:
                      - tag: series
                        value: "%FILTER_STATE(fission.series:PLAIN)%"
                      - tag: requestId
                        value: "%REQ(x-fission-request-id):128%"
                      - tag: method
                        value: "%REQ(:method):16%"
                      - tag: durationMs
                        value: "%DURATION%"
                      - tag: client
                        value: "%CEL(source.address.startsWith('[::]') ? '' : re.extract(source.address, r'^\\[?(.*?)\\]?:\\d+$', r'\\1'))%"
                      - all as before
                      - all as before
                      - all as before
                      - tag: listener
                        value: public
                    log_name: requests
                    grpc_service:
                      envoy_grpc:
                        cluster_name: control-plane.replica
                    buffer_flush_interval: 0.500s
                    transport_api_version: V3
              - name: envoy.access_loggers.stats
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config: all as before
              - name: envoy.access_loggers.stderr
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config: all as before
              - name: envoy.access_loggers.stats
                filter:
                  log_type_filter:
                    types:
                      - DownstreamPeriodic
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stats.v3.Config
                  counters:
                    - stat:
                        name: ticks
                        tags:
                          - name: of
                            value_format: "%FILTER_STATE(fission.series:PLAIN)%"
                      value_fixed: "1"
                  stats_scope:
                    enable_eviction: true
                    prefix: fission
                    sharing_name: fission
            original_ip_detection_extensions:
              - name: xff
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
                  xff_num_trusted_hops: 1073741824
                  skip_xff_append: true
            early_header_mutation_extensions:
              - name: envoy.http.early_header_mutation.header_mutation
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                  mutations:
                    - all as before
                    - append:
                        header:
                          key: x-fission-envoy-chunked
                          value: "%REQ(transfer-encoding)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-request-id
                          value: "%UNIQUE_ID%"
                        append_action: ADD_IF_ABSENT
                    - append:
                        header:
                          key: x-fission-full-url
                          value: "%REQ(:path)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-blank
                          value: "%REQ(forwarded?x-forwarded-host)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-blank
                          value: ""
                        append_action: OVERWRITE_IF_EXISTS
                        keep_empty_value: true
                    - append:
                        header:
                          key: x-fission-envoy-forwarded
                          value: host=%REQ(:authority)%;
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: forwarded
                          value: "%REQ(x-fission-envoy-blank?x-fission-envoy-forwarded)%"
                        append_action: ADD_IF_ABSENT
                    - append:
                        header:
                          key: x-forwarded-host
                          value: "%REQ(x-fission-envoy-blank?:authority)%"
                        append_action: ADD_IF_ABSENT
                    - remove: x-fission-envoy-blank
                    - remove: x-fission-envoy-forwarded
                    - append:
                        header:
                          key: x-fission-envoy-loose-path
                          value: "%PATH(NQ:PATH)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - all as before
                    - append:
                        header:
                          key: x-fission-envoy-scope
                          value: public
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - remove: x-fission-function-version
                    - remove_on_match:
                        key_matcher:
                          prefix: x-fission-invocation-
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%REQ(x-fission-envoy-new-trace):8%%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%REQ(x-fission-envoy-new-trace):16%%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - append:
                        header:
                          key: x-fission-envoy-new-trace
                          value: "%REQ(x-fission-envoy-new-trace):24%%UNIQUE_ID%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - all as before
                    - remove: proxy-authenticate
                    - remove: proxy-authorization
                    - remove: trailer
                    - append:
                        header:
                          key: x-fission-envoy-proto
                          value: "%REQ(x-forwarded-proto)%"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
            upgrade_configs:
              - upgrade_type: websocket
            codec_type: AUTO
            stat_prefix: public
            http_protocol_options: all as before
            http2_protocol_options:
              max_concurrent_streams: 128
              initial_stream_window_size: 1048576
              initial_connection_window_size: 134217728
              override_stream_error_on_invalid_http_message: true
            drain_timeout: 0.500s
            generate_request_id: false
            forward_client_cert_details: ALWAYS_FORWARD_ONLY
            stream_idle_timeout: 120s
            delayed_close_timeout: 0s
            max_request_headers_kb: 1024
            normalize_path: false
            scoped_routes: routes as before
            server_header_transformation: PASS_THROUGH
            common_http_protocol_options:
              idle_timeout: 3600s
              max_headers_count: 2000
            local_reply_config:
              mappers:
                - all as before
                - headers_to_add:
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && ((response.code_details.startsWith('rbac_access_denied_matched_policy[allow-from]')))
                  status_code: 403
                  body:
                    inline_string: |
                      403 Forbidden: this address may not call the trigger
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add: all as before
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && (((response.code_details.startsWith('jwt_authn_access_denied')) || (response.code_details.startsWith('rbac_access_denied_matched_policy[auth]'))) && response.code_details.contains('requirement_name'))
                  status_code: 503
                  body:
                    inline_string: |
                      503 Service Unavailable: the keys of the trigger's provider could not be fetched
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: www-authenticate
                        value: Bearer realm="fission"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && (((response.code_details.startsWith('jwt_authn_access_denied')) || (response.code_details.startsWith('rbac_access_denied_matched_policy[auth]'))) && !('authorization' in request.headers && request.headers.authorization.matches('(?i)^bearer ')))
                  status_code: 401
                  body:
                    inline_string: Jwt is missing
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: www-authenticate
                        value: Bearer realm="fission", error="invalid_token"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && (((response.code_details.startsWith('jwt_authn_access_denied')) || (response.code_details.startsWith('rbac_access_denied_matched_policy[auth]'))) && response.code_details.contains('rbac'))
                  status_code: 401
                  body:
                    inline_string: Audiences in Jwt are not allowed
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add: all as before
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && (((response.code_details.startsWith('jwt_authn_access_denied')) || (response.code_details.startsWith('rbac_access_denied_matched_policy[auth]'))))
                  status_code: 401
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: www-authenticate
                        value: "%METADATA(ROUTE:fission.challenge:value)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && ((response.code_details.startsWith('rbac_access_denied_matched_policy[require-claims]')))
                  status_code: 403
                  body:
                    inline_string: |
                      403 Forbidden: the token lacks a claim that the trigger requires
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: www-authenticate
                        value: ApiKey header="X-Api-Key"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && ((response.code_details.startsWith('rbac_access_denied_matched_policy[api-keys]')))
                  status_code: 401
                  body:
                    inline_string: |
                      401 Unauthorized: the trigger needs a valid key in X-Api-Key
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add: all as before
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && ((response.code_details.startsWith('rbac_access_denied_matched_policy[webhook]')))
                  status_code: 401
                  body:
                    inline_string: |
                      401 Unauthorized: the request is not signed
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add: all as before
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && ((response.code_details.startsWith('local_rate_limited')))
                  status_code: 429
                  body:
                    inline_string: |
                      429 Too Many Requests: the trigger's rate limit has been reached
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - headers_to_add:
                    - header:
                        key: x-fission-envoy-grpc-status
                        value: "8"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: x-fission-request-id
                        value: "%REQ(x-fission-request-id)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header:
                        key: vary
                        value: Origin
                      append_action: ADD_IF_ABSENT
                    - header:
                        key: x-content-type-options
                        value: nosniff
                      append_action: ADD_IF_ABSENT
                  filter:
                    and_filter:
                      filters:
                        - status_code_filter:
                            comparison:
                              op: LE
                              value:
                                default_value: 499
                        - extension_filter:
                            name: envoy.access_loggers.extension_filters.cel
                            typed_config:
                              "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                              expression: has(xds.route_name) && xds.route_name.contains('/') && (response.code == 413 && (response.code_details.startsWith('direct_response') || response.code_details.startsWith('request_payload_too_large') || response.code_details.startsWith('body_size_limit')))
                  status_code: 413
                  body:
                    inline_string: |
                      413 Payload Too Large: the body exceeds the trigger's max-body
                  body_format_override:
                    content_type: text/plain; charset=utf-8
                    text_format_source:
                      inline_string: "%LOCAL_REPLY_BODY%"
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - all as before
                - headers_to_add: all as before
                  filter:
                    status_code_filter:
                      comparison:
                        op: GE
                        value:
                          default_value: 200
            request_headers_timeout: 60s
            path_with_escaped_slashes_action: KEEP_UNCHANGED
            access_log_options:
              access_log_flush_interval: 1s
            stream_flush_timeout: 300s
  socket_options: all as before
  address:
    socket_address:
      address: 0.0.0.0
      port_value: 8888
  per_connection_buffer_limit_bytes: 16384
  listener_filters_timeout: 2s
  traffic_direction: INBOUND
  connection_balance_config:
    exact_balance: {}
  max_connections_to_accept_per_socket_event: 16
- "@type": type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
  name: functions
  route_configuration_name: functions
  key:
    fragments:
      - string_key: functions
- "@type": type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
  name: internal
  route_configuration_name: internal
  key:
    fragments:
      - string_key: internal
- "@type": type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
  name: internal/aa5598c670c7f9c9
  route_configuration_name: internal/aa5598c670c7f9c9
  key:
    fragments:
      - string_key: internal/aa5598c670c7f9c9
- "@type": type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
  name: public
  route_configuration_name: public
  key:
    fragments:
      - string_key: public
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: functions
  virtual_hosts:
    - name: functions
      domains:
        - "*"
      routes:
        - name: function
          response_headers_to_remove:
            - x-fission-route-miss
          match:
            prefix: ""
          route:
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
      request_headers_to_add:
        - header:
            key: x-forwarded-proto
            value: "%REQ(x-fission-envoy-proto)%"
          append_action: OVERWRITE_IF_EXISTS_OR_ADD
        - header:
            key: x-forwarded-for
            value: "%REQ(x-forwarded-for)%, %DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%"
          append_action: OVERWRITE_IF_EXISTS
          keep_empty_value: true
        - header:
            key: x-forwarded-for
            value: "%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%"
          append_action: ADD_IF_ABSENT
        - header:
            key: traceparent
            value: "%REQ(x-fission-envoy-new-trace)%"
          append_action: ADD_IF_ABSENT
      request_headers_to_remove:
        - x-forwarded-proto
        - x-envoy-attempt-count
        - x-envoy-is-timeout-retry
      include_request_attempt_count: true
      retry_policy:
        retry_on: reset
        num_retries: 1
        retry_back_off:
          base_interval: 0.001s
      include_is_timeout_retry_header: true
      request_body_buffer_limit: "1048576"
  response_headers_to_add:
    - header:
        key: x-fission-request-id
        value: "%REQ(x-fission-request-id)%"
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    - header:
        key: x-fission-envoy-own-vary
        value: "%RESP(vary)%"
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    - header:
        key: vary
        value: Origin
      append_action: ADD_IF_ABSENT
    - header:
        key: x-content-type-options
        value: nosniff
      append_action: ADD_IF_ABSENT
  response_headers_to_remove:
    - proxy-authenticate
    - proxy-authorization
    - te
    - trailer
    - access-control-allow-origin
  request_headers_to_remove:
    - x-fission-envoy-scope
    - x-fission-envoy-pool
    - x-fission-envoy-grant
    - x-fission-envoy-ranking
    - x-fission-envoy-series
    - x-fission-envoy-timers
    - x-fission-envoy-path
    - x-fission-envoy-async
    - x-fission-envoy-webhook
    - x-fission-envoy-login
    - x-fission-envoy-sent-target
    - x-fission-envoy-loose-path
    - x-fission-envoy-kept-segments
    - x-fission-envoy-malformed
    - x-fission-envoy-proto
    - x-fission-envoy-scheme
    - x-fission-envoy-peer
    - x-fission-envoy-socket
    - x-fission-envoy-forwarded-for
    - x-fission-envoy-summary
    - x-fission-envoy-prepared
    - x-fission-envoy-other-method
    - x-fission-envoy-new-trace
    - x-fission-envoy-chunked
    - x-fission-envoy-refusal
  cluster_specifier_plugins: all as before
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: internal
  virtual_hosts:
    - name: root
      domains:
        - "*"
      routes:
        - name: preflight
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :method
                string_match:
                  exact: OPTIONS
              - name: origin
                invert_match: true
                string_match:
                  exact: ""
              - name: access-control-request-method
                invert_match: true
                string_match:
                  exact: ""
            prefix: ""
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: "gate: chunked body"
          typed_per_filter_config:
            fission.linger:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.prepare:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.shard:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.enter-shard:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.choice:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.handshake-hook:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.granted:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.handshake-report:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.dispatch:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
          match:
            headers:
              - name: x-fission-envoy-chunked
                present_match: true
              - name: x-fission-envoy-summary
                present_match: true
            prefix: ""
          route:
            cluster: none
        - name: "gate: long body"
          typed_per_filter_config: all as before
          match:
            headers:
              - name: content-length
                range_match:
                  start: "65537"
                  end: "9007199254740992"
              - name: x-fission-envoy-summary
                present_match: true
            prefix: ""
          route:
            cluster: none
        - name: "gate: not plain"
          typed_per_filter_config: all as before
          match:
            headers:
              - name: x-fission-envoy-summary
                invert_match: true
                string_match:
                  safe_regex:
                    regex: "(?:/(?:(?:\\.{0,2}[\\w~!$&'()*+,=:@\\[\\]-]|\\.{3})[.;\\w~!$&'()*+,=:@\\[\\]-]*/)*(?:(?:\\.{0,2}[\\w~!$&'()*+,=:@\\[\\]-]|\\.{3})[.;\\w~!$&'()*+,=:@\\[\\]-]*)?)\\t(?:(?:POST|PUT|PATCH)\\d{1,4}|(?:GET|HEAD|DELETE|CONNECT|OPTIONS|TRACE)\\d{0,4})\\t(?:)\\t(?:[!-~]{1,192})\\t(?: |00-(?:[1-9a-f][0-9a-f]|0[1-9a-f])[0-9a-f]{30}-(?:[1-9a-f][0-9a-f]|0[1-9a-f])[0-9a-f]{14}-[0-9a-f]{2} [^\\t]*)\\t(?:(?:[^,\\t]|, )*)"
              - name: x-fission-envoy-summary
                present_match: true
            prefix: ""
          route:
            cluster: none
        - name: "gate: no host"
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :authority
                string_match:
                  exact: no_host
              - name: x-fission-envoy-summary
                present_match: true
            prefix: ""
          route:
            cluster: none
        - name: "gate: admin API"
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :path
                string_match:
                  prefix: /v1/
              - name: x-fission-envoy-summary
                present_match: true
            prefix: ""
          route:
            cluster: none
        - name: malformed
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - header:
                key: x-fission-request-id
                value: "%REQ(x-fission-request-id)%"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: x-fission-envoy-malformed
                present_match: true
            prefix: ""
          direct_response:
            status: 400
            body:
              inline_string: 400 Bad Request
        - name: "shard: internal/aa5598c670c7f9c9"
          typed_per_filter_config:
            fission.shard:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-scope
                        value: internal/aa5598c670c7f9c9
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.enter-shard:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
          match:
            prefix: ""
          route:
            cluster: none
  response_headers_to_add:
    - header:
        key: x-fission-envoy-own-vary
        value: "%RESP(vary)%"
      append_action: OVERWRITE_IF_EXISTS_OR_ADD
    - header:
        key: vary
        value: Origin
      append_action: ADD_IF_ABSENT
    - header:
        key: x-content-type-options
        value: nosniff
      append_action: ADD_IF_ABSENT
  response_headers_to_remove:
    - proxy-authenticate
    - proxy-authorization
    - te
    - trailer
    - access-control-allow-origin
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: internal/aa5598c670c7f9c9
  virtual_hosts:
    - name: list
      domains:
        - "*"
      routes:
        - name: not-found
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - header:
                key: x-fission-route-miss
                value: "1"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            prefix: /fission-function/
          metadata:
            filter_metadata:
              fission.function-list:
                version: 8a8cb7c0c4bb3488
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
        - name: not-found
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            prefix: ""
          metadata:
            filter_metadata:
              fission.function-list:
                version: 8a8cb7c0c4bb3488
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      metadata:
        filter_metadata:
          fission.function-list:
            functions:
              /fission-function/hello/: "default\thello\t2b3cbee3-af20-d0c4-a7c6-c26499ff4f44\t248114744\t3\tdefault.hello.fdfaeb36 1 \t\t\t"
  response_headers_to_add: all as before
  response_headers_to_remove:
    - proxy-authenticate
    - proxy-authorization
    - te
    - trailer
    - access-control-allow-origin
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: public
  virtual_hosts:
    - name: root
      domains:
        - "*"
      routes:
        - name: "gate: not plain"
          typed_per_filter_config:
            fission.linger:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.prepare:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.choice:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.handshake-hook:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.granted:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.handshake-report:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.reenter:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.dispatch:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
          match: all as before
          route:
            cluster: none
        - name: "gate: no host"
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :authority
                string_match:
                  exact: no_host
              - name: x-fission-envoy-summary
                present_match: true
            prefix: ""
          route:
            cluster: none
        - name: malformed
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|not-found|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: x-fission-envoy-malformed
                present_match: true
            prefix: ""
          direct_response:
            status: 400
            body:
              inline_string: 400 Bad Request
        - name: healthz
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|b8befb0d97f8|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers: all as before
            path: /router-healthz
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: healthz
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
            path: /router-healthz
          direct_response:
            status: 200
        - name: healthz
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            path: /router-healthz
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
        - name: readyz
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|fef9f9317d5b|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers: all as before
            path: /readyz
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: readyz
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
            path: /readyz
          direct_response:
            status: 200
        - name: readyz
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            path: /readyz
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
        - name: version
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|8578e50a8850|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers: all as before
            path: /_version
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: version
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: application/json; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
            path: /_version
          direct_response:
            status: 200
            body_format:
              text_format_source:
                inline_string: '{"Build":{"Version":"v1.27.0"},"ServerTime":{"Timezone":"UTC","CurrentTime":"%START_TIME(%Y-%m-%dT%H:%M:%S.%6fZ)%"}}'
        - name: version
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            path: /_version
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
        - name: default/hello
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-function-name
                        value: hello
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-namespace
                        value: default
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-uid
                        value: 2b3cbee3-af20-d0c4-a7c6-c26499ff4f44
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-resourceversion
                        value: "248114744"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-pool
                        value: "default.hello.fdfaeb36 1 "
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(:method)%|default/hello|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
        - name: home
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|729232047642|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers: all as before
            path: /
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: home
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
            path: /
          direct_response:
            status: 200
        - name: method-not-allowed
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|not-allowed|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            safe_regex:
              regex: /hello
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
        - name: home
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            path: /
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
        - name: not-found
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            prefix: ""
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      request_headers_to_add: all as before
      request_headers_to_remove:
        - x-forwarded-proto
        - x-envoy-attempt-count
        - x-envoy-is-timeout-retry
      include_request_attempt_count: true
      retry_policy:
        retry_on: reset
        num_retries: 1
        retry_back_off:
          base_interval: 0.001s
      include_is_timeout_retry_header: true
      request_body_buffer_limit: "1048576"
  response_headers_to_add: all as before
  response_headers_to_remove:
    - proxy-authenticate
    - proxy-authorization
    - te
    - trailer
  request_headers_to_remove: all as before
  cluster_specifier_plugins: all as before
