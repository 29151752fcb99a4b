- "@type": type.googleapis.com/envoy.config.listener.v3.Listener
  name: internal
  filter_chains:
    - filters:
        - name: envoy.filters.network.http_connection_manager
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
            http_filters: all as before
            access_log:
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.stats as before
              - envoy.access_loggers.http_grpc as before
              - envoy.access_loggers.stats as before
              - name: envoy.access_loggers.stdout
                filter:
                  and_filter:
                    filters:
                      - status_code_filter:
                          comparison:
                            op: GE
                            value:
                              default_value: 1
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: "'fission.log' in xds.route_metadata.filter_metadata && !(('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) && !(response.code >= 400 && (!has(response.code) || response.code < 300 || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('unconditional_drop_overload')) ? '' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : has(xds.route_name) && xds.route_name.contains('/') && (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : response.code == 401 && !has(upstream.address) ? 'unauthorized' : '') != '')"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    json_format:
                      level: info
                      ts: "%START_TIME(%Y-%m-%dT%H:%M:%S.%3fZ)%"
                      msg: function access
                      fission.request.id: "%REQ(x-fission-request-id)%"
                      trace_id: "%CEL(re.extract(request.headers['traceparent'], '^..-([0-9a-f]{32})-', '\\\\1'))%"
                      fission.function.name: "%REQ(x-fission-function-name)%"
                      fission.function.uid: "%REQ(x-fission-function-uid)%"
                      fission.function.namespace: "%REQ(x-fission-function-namespace)%"
                      http.method: "%REQ(:METHOD)%"
                      http.path: "%METADATA(ROUTE:fission.log:path)%"
                      http.status_code: "%TYPED_CEL(has(response.code) && response.code > 0 ? response.code : 499)%"
                      backend: "%CEL(has(upstream.address) && !upstream.address.startsWith('envoy:') ? upstream.address : 'fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].backend : '')%"
                      retry: "%TYPED_CEL(has(upstream.request_attempt_count) && upstream.request_attempt_count > 1 && response.code != 504 ? 1 : 0)%"
                      trigger: "%METADATA(ROUTE:fission.log:trigger)%"
                      held_ms: "%TYPED_CEL(('fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].held_ms : 0.0) + ('fission' in metadata.filter_metadata ? double(metadata.filter_metadata['fission'].held_ms) : 0.0))%"
                      client: "%CEL(source.address.startsWith('[::]') ? '' : re.extract(source.address, r'^\\[?(.*?)\\]?:\\d+$', r'\\1'))%"
                      reason: "%CEL(!has(response.code) || response.code < 200 ? ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : '') : ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details) == 'via_upstream' ? (response.code < 400 ? '' : !(has(upstream.address) && !upstream.address.startsWith('envoy:')) && 'fission.log' in metadata.filter_metadata && metadata.filter_metadata['fission.log'].reason != '' ? metadata.filter_metadata['fission.log'].reason : '') : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('overload') || 'fission.shed' in metadata.filter_metadata || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_max_stream_duration_reached') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('response_timeout')) ? 'function_timeout' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('stream_idle_timeout') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_per_try_idle_timeout')) && has(xds.route_metadata) && 'fission.respond' in xds.route_metadata.filter_metadata ? 'stream_idle' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('max_duration_timeout')) ? 'stream_max_duration' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('websocket_handshake_unsuccessful')) && (response.code < 300 || 'x-fission-component' in response.headers) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{connection_termination') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{remote_reset') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{protocol_error') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started{local_reset')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) && ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).contains('refused') ? 'connection_refused' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_before_response_started')) ? 'dial_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_exceeded_retry_buffer_limit')) ? 'function_error' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream')) && xds.cluster_name == 'ungranted' ? 'control_plane_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('no_healthy_upstream') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('cluster_not_found')) ? 'executor_unavailable' : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('ext_proc_error')) ? 'control_plane_unavailable' : !(has(upstream.address) && !upstream.address.startsWith('envoy:')) && 'fission.log' in metadata.filter_metadata && metadata.filter_metadata['fission.log'].reason != '' ? metadata.filter_metadata['fission.log'].reason : (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('upstream_reset_after_response_started') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('downstream_local_disconnect')) ? 'broken_off' : response.code == 404 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'no_route' : response.code == 405 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'method_not_allowed' : '')%"
                      duration_ms: "%COMMON_DURATION(DS_RX_BEG:DS_TX_BEG:ms)%"
              - name: envoy.access_loggers.stdout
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
                            expression: "response.code >= 400 && (!has(response.code) || response.code < 300 || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('unconditional_drop_overload')) ? '' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : has(xds.route_name) && xds.route_name.contains('/') && (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : response.code == 401 && !has(upstream.address) ? 'unauthorized' : '') != ''"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    json_format:
                      level: info
                      ts: "%START_TIME(%Y-%m-%dT%H:%M:%S.%3fZ)%"
                      msg: function access
                      fission.request.id: "%REQ(x-fission-request-id)%"
                      trace_id: "%CEL(re.extract(request.headers['traceparent'], '^..-([0-9a-f]{32})-', '\\\\1'))%"
                      fission.function.name: ""
                      fission.function.uid: ""
                      fission.function.namespace: ""
                      http.method: "%REQ(:METHOD)%"
                      http.path: "%METADATA(ROUTE:fission.log:path)%"
                      http.status_code: "%TYPED_CEL(has(response.code) && response.code > 0 ? response.code : 499)%"
                      backend: "%CEL(has(upstream.address) && !upstream.address.startsWith('envoy:') ? upstream.address : 'fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].backend : '')%"
                      retry: "%TYPED_CEL(has(upstream.request_attempt_count) && upstream.request_attempt_count > 1 && response.code != 504 ? 1 : 0)%"
                      trigger: "%CEL(xds.route_name.matches('^[^ ]+/[^ ]+$') ? xds.route_name : '')%"
                      held_ms: "%TYPED_CEL(('fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].held_ms : 0.0) + ('fission' in metadata.filter_metadata ? double(metadata.filter_metadata['fission'].held_ms) : 0.0))%"
                      client: "%CEL(source.address.startsWith('[::]') ? '' : re.extract(source.address, r'^\\[?(.*?)\\]?:\\d+$', r'\\1'))%"
                      reason: "%CEL(!has(response.code) || response.code < 300 || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('unconditional_drop_overload')) ? '' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 503 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'invalid' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 400 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'lookalike' : has(xds.route_name) && xds.route_name.contains('/') && (response.code == 308 || response.code == 403 && !('access-control-request-method' in request.headers)) && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response')) ? 'require-tls' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[allow-from]')) ? 'allow-from' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('jwt_authn_access_denied')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[auth]'))) ? 'auth' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[require-claims]')) ? 'require-claims' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[api-keys]')) ? 'api-keys' : has(xds.route_name) && xds.route_name.contains('/') && ((('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('rbac_access_denied_matched_policy[webhook]')) || (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('webhook_refused'))) ? 'webhook' : has(xds.route_name) && xds.route_name.contains('/') && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('local_rate_limited')) ? 'rate-limit' : has(xds.route_name) && xds.route_name.contains('/') && response.code == 413 && (('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('request_payload_too_large') || ('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('body_size_limit')) ? 'max-body' : response.code == 401 && !has(upstream.address) ? 'unauthorized' : '')%"
                      duration_ms: "%COMMON_DURATION(DS_RX_BEG:DS_TX_BEG:ms)%"
              - name: envoy.access_loggers.stdout
                filter:
                  and_filter:
                    filters:
                      - status_code_filter:
                          comparison:
                            op: EQ
                            value:
                              default_value: 0
                      - extension_filter:
                          name: envoy.access_loggers.extension_filters.cel
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                            expression: "'fission.log' in xds.route_metadata.filter_metadata && !(('fission.lingering' in metadata.filter_metadata ? metadata.filter_metadata['fission.lingering'].details : response.code_details).startsWith('direct_response'))"
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                  log_format:
                    json_format:
                      level: info
                      ts: "%START_TIME(%Y-%m-%dT%H:%M:%S.%3fZ)%"
                      msg: function access
                      fission.request.id: "%REQ(x-fission-request-id)%"
                      trace_id: "%CEL(re.extract(request.headers['traceparent'], '^..-([0-9a-f]{32})-', '\\\\1'))%"
                      fission.function.name: "%REQ(x-fission-function-name)%"
                      fission.function.uid: "%REQ(x-fission-function-uid)%"
                      fission.function.namespace: "%REQ(x-fission-function-namespace)%"
                      http.method: "%REQ(:METHOD)%"
                      http.path: "%METADATA(ROUTE:fission.log:path)%"
                      http.status_code: "%TYPED_CEL(has(response.code) && response.code > 0 ? response.code : 499)%"
                      backend: "%CEL(has(upstream.address) && !upstream.address.startsWith('envoy:') ? upstream.address : 'fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].backend : '')%"
                      retry: "%TYPED_CEL(has(upstream.request_attempt_count) && upstream.request_attempt_count > 1 && response.code != 504 ? 1 : 0)%"
                      trigger: "%METADATA(ROUTE:fission.log:trigger)%"
                      held_ms: "%TYPED_CEL(('fission.log' in metadata.filter_metadata ? metadata.filter_metadata['fission.log'].held_ms : 0.0) + ('fission' in metadata.filter_metadata ? double(metadata.filter_metadata['fission'].held_ms) : 0.0))%"
                      client: "%CEL(source.address.startsWith('[::]') ? '' : re.extract(source.address, r'^\\[?(.*?)\\]?:\\d+$', r'\\1'))%"
                      reason: "%CEL((response.code_details.contains('overload') || 'fission.shed' in metadata.filter_metadata || (response.code_details.startsWith('upstream_reset_before_response_started{remote_reset')) && upstream.address.startsWith('envoy:')) ? 'overload' : '')%"
                      duration_ms: "%DURATION%"
              - envoy.access_loggers.stderr as before
            early_header_mutation_extensions: all as before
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
            http_filters: all as before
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
              - name: envoy.access_loggers.stdout
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config: all as before
              - name: envoy.access_loggers.stdout
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config: all as before
              - name: envoy.access_loggers.stdout
                filter:
                  and_filter:
                    filters:
                      - log_type_filter:
                          types:
                            - DownstreamEnd
                      - all as before
                typed_config: all as before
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
          metadata:
            filter_metadata:
              fission.log:
                trigger: ""
                path: ""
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
  name: public
  virtual_hosts:
    - name: root
      domains:
        - "*"
      routes:
        - "gate: not plain as before"
        - "gate: no host as before"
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
          typed_per_filter_config: all as before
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
          metadata:
            filter_metadata:
              fission.log:
                trigger: default/hello
                path: /hello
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
