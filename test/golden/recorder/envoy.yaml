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
              - fission.after-compress as before
              - fission.brotli as before
              - fission.gzip as before
              - fission.before-compress as before
              - name: fission.record
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
                  source_codes:
                    record:
                      inline_string: Lua with { body_bytes = 65536 }
                  clear_route_cache: false
                  shared_vm_id: fission
                disabled: true
              - fission.respond as before
              - envoy.filters.http.router as before
            access_log:
              - envoy.access_loggers.stats as before
              - name: envoy.access_loggers.http_grpc
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - metadata_filter:
                          matcher:
                            path:
                              - key: headers
                            filter: fission.record
                            value:
                              present_match: true
                          match_if_key_not_found: false
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    log_name: records
                    grpc_service:
                      envoy_grpc:
                        cluster_name: control-plane
                    buffer_flush_interval: 0.100s
                    buffer_size_bytes: 65536
                    transport_api_version: V3
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.http_grpc as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stderr as before
              - envoy.access_loggers.stats as before
            original_ip_detection_extensions:
              - name: xff
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
                  xff_num_trusted_hops: 1073741824
                  skip_xff_append: true
            early_header_mutation_extensions: all as before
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
  name: internal/aa5598c670c7f9c9
  virtual_hosts:
    - name: list
      domains:
        - "*"
      routes:
        - name: not-found
          response_headers_to_add: all as before
          match:
            prefix: /fission-function/
          metadata:
            filter_metadata:
              fission.function-list:
                version: 4a09751f9b3b3005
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
                version: 4a09751f9b3b3005
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      metadata:
        filter_metadata:
          fission.function-list:
            functions:
              /fission-function/hello/: "default\thello\t2b3cbee3-af20-d0c4-a7c6-c26499ff4f44\t248114744\t3\tdefault.hello.fdfaeb36 1 \t\t1\t"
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
            fission.record:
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
        - healthz as before
        - healthz as before
        - healthz as before
        - readyz as before
        - readyz as before
        - readyz as before
        - version as before
        - version as before
        - version as before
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
                        key: x-fission-requid
                        value: REQ%UNIQUE_ID%
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(:method)%|default/hello|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.record:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: record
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
        - home as before
        - home as before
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
