- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: otlp-collector
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      explicit_http_config:
        http2_protocol_options: {}
  type: STRICT_DNS
  dns_lookup_family: V4_PREFERRED
  load_assignment:
    endpoints:
      - lb_endpoints:
          - endpoint:
              address:
                socket_address:
                  address: collector.example
                  port_value: 4317
    cluster_name: otlp-collector
  wait_for_warm_on_init: false
- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: holding
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters:
              - fission.pause as before
              - fission.linger as before
              - fission.hook as before
              - fission.handshake-report as before
              - fission.distrust as before
              - name: envoy.filters.http.router
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                  upstream_http_filters:
                    - fission.attempt as before
                    - name: fission.tracestate
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                        mutations:
                          request_mutations:
                            - append:
                                header:
                                  key: x-fission-envoy-tracestate
                                  value: "%REQ(tracestate)%"
                                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                            - remove: tracestate
                            - append:
                                header:
                                  key: tracestate
                                  value: "%REQ(x-fission-envoy-tracestate)%"
                                append_action: OVERWRITE_IF_EXISTS_OR_ADD
                            - remove: x-fission-envoy-tracestate
                    - name: envoy.filters.http.upstream_codec
                      typed_config:
                        "@type": type.googleapis.com/envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec
                  dynamic_stats: false
                  suppress_envoy_headers: true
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
            stream_idle_timeout: 0s
            delayed_close_timeout: 0s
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
              - fission.headers as before
              - fission.function-list as before
              - fission.admit as before
              - fission.choice as before
              - fission.handshake-hook as before
              - fission.granted as before
              - fission.handshake-report as before
              - fission.dispatch as before
              - fission.respond as before
              - name: fission.span-notes
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
                  request_rules:
                    - header: traceparent
                      on_header_present:
                        metadata_namespace: fission.span
                        key: traceparent
                  response_rules:
                    - header: x-fission-envoy-error
                      on_header_present:
                        metadata_namespace: fission.span
                        key: fission.error.reason
                        regex_value_rewrite:
                          pattern:
                            regex: " .*"
                          substitution: ""
                    - header: x-fission-envoy-error
                      on_header_present:
                        metadata_namespace: fission.span
                        key: error
                        regex_value_rewrite:
                          pattern:
                            regex: .+
                          substitution: "true"
              - fission.distrust as before
              - envoy.filters.http.router as before
            access_log:
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.http_grpc as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stderr as before
              - name: envoy.access_loggers.http_grpc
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
                            expression: (response.code >= 500 || 'x-fission-component' in response.headers) && !('traceparent' in request.headers && request.headers.traceparent.endsWith('-01') && !('fission.span' in metadata.filter_metadata && 'traceparent' in metadata.filter_metadata['fission.span'] && metadata.filter_metadata['fission.span'].traceparent == request.headers.traceparent))
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                  common_config:
                    custom_tags:
                      - tag: spanName
                        value: fission-router-internal
                      - tag: tracerId
                        value: "%TRACE_ID%"
                      - tag: before
                        value: "%DYNAMIC_METADATA(fission.span:traceparent)%"
                      - tag: after
                        value: "%REQ(traceparent)%"
                      - tag: component
                        value: proxy
                      - tag: http.method
                        value: "%REQ(:method)%"
                      - tag: http.url
                        value: "%REQ(:scheme)%://%REQ(:authority)%%REQ(:path):256%"
                      - tag: http.protocol
                        value: "%PROTOCOL%"
                      - tag: http.status_code
                        value: "%RESPONSE_CODE%"
                      - tag: peer.address
                        value: "%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%"
                      - tag: response_flags
                        value: "%RESPONSE_FLAGS%"
                      - tag: upstream_cluster
                        value: "%UPSTREAM_CLUSTER_RAW%"
                      - tag: user_agent
                        value: "%REQ(user-agent)%"
                      - tag: http.target
                        request_header:
                          name: x-fission-full-url
                      - tag: function-name
                        request_header:
                          name: x-fission-function-name
                      - tag: function-namespace
                        request_header:
                          name: x-fission-function-namespace
                      - tag: fission.request.id
                        request_header:
                          name: x-fission-request-id
                      - tag: fission.error.reason
                        metadata:
                          kind:
                            request: {}
                          metadata_key:
                            path:
                              - key: fission.error.reason
                            key: fission.span
                      - tag: error
                        metadata:
                          kind:
                            request: {}
                          metadata_key:
                            path:
                              - key: error
                            key: fission.span
                    log_name: failures
                    grpc_service:
                      envoy_grpc:
                        cluster_name: control-plane
                    buffer_flush_interval: 0.200s
                    buffer_size_bytes: 65536
                    transport_api_version: V3
            early_header_mutation_extensions: all as before
            upgrade_configs:
              - upgrade_type: websocket
            codec_type: HTTP1
            stat_prefix: internal
            tracing:
              custom_tags:
                - tag: http.target
                  request_header:
                    name: x-fission-full-url
                - tag: function-name
                  request_header:
                    name: x-fission-function-name
                - tag: function-namespace
                  request_header:
                    name: x-fission-function-namespace
                - tag: fission.request.id
                  request_header:
                    name: x-fission-request-id
                - tag: fission.error.reason
                  metadata:
                    kind:
                      request: {}
                    metadata_key:
                      path:
                        - key: fission.error.reason
                      key: fission.span
                - tag: error
                  metadata:
                    kind:
                      request: {}
                    metadata_key:
                      path:
                        - key: error
                      key: fission.span
              provider:
                name: envoy.tracers.opentelemetry
                typed_config:
                  "@type": type.googleapis.com/envoy.config.trace.v3.OpenTelemetryConfig
                  grpc_service:
                    envoy_grpc:
                      cluster_name: otlp-collector
                      authority: collector.example:4317
                    timeout: 10s
                  service_name: Fission-Router
                  sampler:
                    name: envoy.tracers.opentelemetry.samplers.parent_based
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.tracers.opentelemetry.samplers.v3.ParentBasedSamplerConfig
                      wrapped_sampler:
                        name: envoy.tracers.opentelemetry.samplers.trace_id_ratio_based
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.tracers.opentelemetry.samplers.v3.TraceIdRatioBasedSamplerConfig
                          sampling_percentage:
                            numerator: 100000
                            denominator: MILLION
              operation: fission-router-internal
              no_context_propagation: false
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
            request_id_extension:
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.request_id.uuid.v3.UuidRequestIdConfig
                pack_trace_reason: false
                use_request_id_for_trace_sampling: false
            local_reply_config: all as before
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
              - fission.respond as before
              - fission.span-notes as before
              - fission.distrust as before
              - envoy.filters.http.router as before
            access_log:
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.http_grpc as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stderr as before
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
                      - tag: spanName
                        value: fission-router
                      - tag: tracerId
                        value: "%TRACE_ID%"
                      - tag: before
                        value: "%DYNAMIC_METADATA(fission.span:traceparent)%"
                      - tag: after
                        value: "%REQ(traceparent)%"
                      - tag: component
                        value: proxy
                      - tag: http.method
                        value: "%REQ(:method)%"
                      - tag: http.url
                        value: "%REQ(:scheme)%://%REQ(:authority)%%REQ(:path):256%"
                      - tag: http.protocol
                        value: "%PROTOCOL%"
                      - tag: http.status_code
                        value: "%RESPONSE_CODE%"
                      - tag: peer.address
                        value: "%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%"
                      - tag: response_flags
                        value: "%RESPONSE_FLAGS%"
                      - tag: upstream_cluster
                        value: "%UPSTREAM_CLUSTER_RAW%"
                      - tag: user_agent
                        value: "%REQ(user-agent)%"
                      - tag: http.target
                        request_header:
                          name: x-fission-full-url
                      - tag: function-name
                        request_header:
                          name: x-fission-function-name
                      - tag: function-namespace
                        request_header:
                          name: x-fission-function-namespace
                      - tag: fission.request.id
                        request_header:
                          name: x-fission-request-id
                      - tag: fission.error.reason
                        metadata:
                          kind:
                            request: {}
                          metadata_key:
                            path:
                              - key: fission.error.reason
                            key: fission.span
                      - tag: error
                        metadata:
                          kind:
                            request: {}
                          metadata_key:
                            path:
                              - key: error
                            key: fission.span
                    log_name: failures
                    grpc_service:
                      envoy_grpc:
                        cluster_name: control-plane
                    buffer_flush_interval: 0.200s
                    buffer_size_bytes: 65536
                    transport_api_version: V3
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
            tracing:
              custom_tags: all as before
              provider: envoy.tracers.opentelemetry as before
              operation: fission-router
              no_context_propagation: false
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
            request_id_extension:
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.request_id.uuid.v3.UuidRequestIdConfig
                pack_trace_reason: false
                use_request_id_for_trace_sampling: false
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
  name: functions
  virtual_hosts:
    - name: functions
      domains:
        - "*"
      routes: all as before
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
  name: public
  virtual_hosts:
    - name: root
      domains:
        - "*"
      routes: all as before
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
