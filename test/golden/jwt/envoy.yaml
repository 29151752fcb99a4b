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
              - name: envoy.filters.http.jwt_authn
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
                  providers:
                    fission:
                      from_headers:
                        - name: authorization
                          value_prefix: " "
                      local_jwks:
                        inline_string: '{"keys":[{"kty":"oct","alg":"HS256","k":"W3JlZGFjdGVkXQ"},{"kty":"oct","alg":"HS384","k":"W3JlZGFjdGVkXQ"},{"kty":"oct","alg":"HS512","k":"W3JlZGFjdGVkXQ"}]}'
                      forward: true
                      payload_in_metadata: claims
                      clock_skew_seconds: 4294967295
                      jwt_cache_config: {}
                      failed_status_in_metadata: failure
                  rules:
                    - match:
                        prefix: ""
                      requires:
                        allow_missing_or_failed: {}
                  requirement_map: {}
              - name: fission.token
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes: {}
                  default_source_code:
                    inline_string: Lua with { no_token = "Bearer realm=\034fission\034", invalid_token = "Bearer realm=\034fission\034, error=\034invalid_token\034" }
                  clear_route_cache: false
                  shared_vm_id: fission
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
              - fission.to-limit as before
              - name: fission.rate-limit
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
                  stat_prefix: policy
                disabled: true
              - fission.from-limit as before
              - fission.headers as before
              - fission.sticky as before
              - fission.body-limit as before
              - name: fission.webhook-verdict
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
                disabled: true
              - fission.whole-body as before
              - fission.admit as before
              - fission.choice as before
              - fission.handshake-hook as before
              - fission.granted as before
              - fission.handshake-report as before
              - fission.reenter as before
              - name: fission.capture
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
                disabled: true
              - fission.route-script as before
              - fission.dispatch as before
              - name: fission.login
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcher
                  extension_config:
                    name: fission.login
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.Composite
                  xds_matcher:
                    matcher_list:
                      matchers:
                        - predicate:
                            single_predicate:
                              input:
                                name: x-fission-envoy-login
                                typed_config:
                                  "@type": type.googleapis.com/envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                  header_name: x-fission-envoy-login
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
                                  name: fission.login
                                  typed_config:
                                    "@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor
                                    request_attributes:
                                      - source.address
                                    grpc_service:
                                      initial_metadata:
                                        - key: fission-processor
                                          value: login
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
                                    message_timeout: 30s
                                    forward_rules:
                                      allowed_headers:
                                        patterns:
                                          - exact: content-length
                                    send_body_without_waiting_for_header_response: true
                                    emit_client_span: false
                disabled: true
              - fission.after-compress as before
              - fission.brotli as before
              - fission.gzip as before
              - fission.before-compress as before
              - fission.respond as before
              - envoy.filters.http.router as before
            access_log: all as before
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
                          key: x-fission-envoy-refusal
                          value: "unauthorized: the request could not be checked"
                        append_action: OVERWRITE_IF_EXISTS_OR_ADD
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
            local_reply_config: all as before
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
            fission.login:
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
        - malformed as before
        - name: healthz
          typed_per_filter_config:
            fission.headers: all as before
            fission.token:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              filter_context:
                exempt: yes
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match: all as before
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
            fission.headers: all as before
            fission.token:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              filter_context:
                exempt: yes
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match: all as before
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
        - version as before
        - version as before
        - version as before
        - name: login
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|ae5786972dae|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.token:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              filter_context:
                exempt: yes
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers: all as before
            path: /auth/login
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: login
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|ae5786972dae|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-login
                        value: yes
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.token:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              filter_context:
                exempt: yes
            fission.login:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: POST|OPTIONS
            path: /auth/login
          direct_response:
            status: 503
        - name: login
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            path: /auth/login
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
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
        - default/hello as before
        - home as before
        - name: home
          typed_per_filter_config:
            fission.headers: all as before
            fission.token:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              filter_context:
                exempt: yes
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
            path: /
          direct_response:
            status: 200
        - method-not-allowed as before
        - home as before
        - not-found as before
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
