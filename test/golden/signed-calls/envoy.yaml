- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: internal
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters:
              - fission.linger as before
              - name: fission.signature
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes: {}
                  default_source_code:
                    inline_string: Lua with { keys = { "[redacted]" }, shedding_bytes = 1901278003, reserve_bytes = 98482258, refusing_bytes = 2098242519, stall_bytes = 81920, stalled_bytes = 131072, most_held = 13647, most_functions = 1127, calls_between_counts = 150 }
                  clear_route_cache: false
                  shared_vm_id: fission
              - name: fission.signed-upload-room
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.signed-upload-room
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            single_predicate:
                              input:
                                name: x-fission-envoy-refusal
                                typed_config:
                                  "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: x-fission-envoy-refusal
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
                                  name: fission.signed-upload-room
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                                    source_codes: {}
                                    default_source_code:
                                      inline_string: Lua with { shedding_bytes = 1901278003, reserve_bytes = 98482258, refusing_bytes = 2098242519, stall_bytes = 81920, stalled_bytes = 131072, most_held = 13647, most_functions = 1127, calls_between_counts = 150, most_bytes = 67108864, must_fit = nil }
                                    clear_route_cache: false
                                    shared_vm_id: fission
                disabled: true
              - name: fission.signed-upload
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.signed-upload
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
                                  name: fission.signed-upload
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                                    grpc_service:
                                      initial_metadata:
                                        - key: fission-processor
                                          value: signed-upload
                                      envoy_grpc:
                                        cluster_name: control-plane.replica
                                      retry_policy:
                                        retry_back_off:
                                          base_interval: 0.250s
                                          max_interval: 0.500s
                                        num_retries: 60
                                        retry_on: connect-failure,refused-stream,reset,gateway-error
                                    processing_mode:
                                      response_header_mode: SKIP
                                      request_body_mode: STREAMED
                                      request_trailer_mode: SEND
                                    message_timeout: 150s
                                    forward_rules:
                                      allowed_headers:
                                        patterns:
                                          - exact: :method
                                          - exact: :path
                                          - exact: content-length
                                          - exact: x-fission-auth-timestamp
                                          - exact: x-fission-auth-signature
                                    metadata_options:
                                      receiving_namespaces:
                                        untyped:
                                          - fission.signature
                                    emit_client_span: false
                disabled: true
              - name: fission.signed-upload-buffer
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.signed-upload-buffer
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
                                  name: envoy.filters.http.buffer
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                                    max_request_bytes: 67108864
                disabled: true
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
              - fission.headers as before
              - fission.function-list as before
              - fission.admit as before
              - fission.choice as before
              - fission.handshake-hook as before
              - fission.granted as before
              - fission.handshake-report as before
              - fission.dispatch as before
              - fission.respond as before
              - envoy.filters.http.router as before
            access_log: all as before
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
                          key: x-fission-envoy-refusal
                          value: "unauthorized: the request could not be checked"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - all as before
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
            codec_type: HTTP1
            stat_prefix: internal
            http_protocol_options: all as before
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
                - filter:
                    extension_filter:
                      name: envoy.access_loggers.extension_filters.cel
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                        expression: response.code_details == 'max_duration_timeout' && xds.virtual_host_name == 'root'
                  status_code: 408
                  body:
                    inline_string: |
                      the body did not arrive within FISSION_ENVOY_UNVERIFIED_TIMEOUT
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
            request_headers_timeout: 60s
            path_with_escaped_slashes_action: KEEP_UNCHANGED
            stream_flush_timeout: 300s
  socket_options: all as before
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
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: functions
  virtual_hosts:
    - name: functions
      domains:
        - "*"
      routes:
        - name: unauthorized
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: x-fission-envoy-refusal
                present_match: true
              - name: x-fission-envoy-pool
                present_match: true
            dynamic_metadata:
              - path:
                  - key: verified
                filter: fission.signature
                value:
                  bool_match: true
                invert: true
            prefix: ""
          direct_response:
            status: 401
            body_format:
              text_format_source:
                inline_string: |
                  %REQ(x-fission-envoy-refusal)%
        - function as before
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
    - access-control-allow-origin
  request_headers_to_remove: all as before
  cluster_specifier_plugins: all as before
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: internal
  virtual_hosts:
    - name: root
      domains:
        - "*"
      routes:
        - preflight as before
        - name: "gate: chunked body"
          typed_per_filter_config:
            fission.linger:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.signed-upload-room:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.signed-upload:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.signed-upload-buffer:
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
            idle_timeout: 300s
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
            idle_timeout: 300s
        - name: "gate: not plain"
          typed_per_filter_config: all as before
          match: all as before
          route:
            cluster: none
            idle_timeout: 300s
            max_stream_duration:
              max_stream_duration: 30s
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
            idle_timeout: 300s
            max_stream_duration:
              max_stream_duration: 30s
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
            idle_timeout: 300s
            max_stream_duration:
              max_stream_duration: 30s
        - malformed as before
        - name: "shard: internal/aa5598c670c7f9c9"
          typed_per_filter_config: all as before
          match:
            prefix: ""
          route:
            cluster: none
            idle_timeout: 300s
            max_stream_duration:
              max_stream_duration: 30s
      request_body_buffer_limit: "65536"
  response_headers_to_add: all as before
  response_headers_to_remove:
    - proxy-authenticate
    - proxy-authorization
    - te
    - trailer
    - access-control-allow-origin
