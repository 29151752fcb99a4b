stats_sinks:
  - name: envoy.stat_sinks.metrics_service
    typed_config:
      grpc_service:
        envoy_grpc:
          cluster_name: control-plane
      transport_api_version: V3
      histogram_emit_mode: SUMMARY
      "@type": type.googleapis.com/envoy.config.metrics.v3.MetricsServiceConfig
bootstrap_extensions:
  - name: envoy.bootstrap.internal_listener
    typed_config:
      buffer_size_kb: 8
      "@type": type.googleapis.com/envoy.extensions.bootstrap.internal_listener.v3.InternalListener
certificate_provider_instances: {}
node:
  dynamic_parameters: {}
  id: random
  cluster: fission-router
static_resources:
  clusters:
    - typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options:
              connection_keepalive:
                interval: 5s
                timeout: 20s
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      name: control-plane
      connect_timeout: 1s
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
                    socket_address:
                      address: 127.0.0.1
                      port_value: 18000
        named_endpoints: {}
        cluster_name: control-plane
    - typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          explicit_http_config:
            http2_protocol_options:
              initial_stream_window_size: 262144
              connection_keepalive:
                interval: 5s
                timeout: 20s
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      name: control-plane.replica
      connect_timeout: 1s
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
                    socket_address:
                      address: 127.0.0.1
                      port_value: 18000
        named_endpoints: {}
        cluster_name: control-plane.replica
dynamic_resources:
  lds_config:
    ads: {}
    initial_fetch_timeout: 0s
    resource_api_version: V3
  cds_config:
    ads: {}
    initial_fetch_timeout: 0s
    resource_api_version: V3
  ads_config:
    grpc_services:
      - envoy_grpc:
          cluster_name: control-plane
          retry_policy:
            retry_back_off:
              base_interval: 0.100s
              max_interval: 0.500s
    api_type: DELTA_GRPC
    set_node_on_first_message_only: true
    transport_api_version: V3
cluster_manager:
  load_stats_config:
    grpc_services:
      - envoy_grpc:
          cluster_name: control-plane
          retry_policy:
            retry_back_off:
              base_interval: 0.100s
              max_interval: 0.500s
    api_type: GRPC
    set_node_on_first_message_only: true
    transport_api_version: V3
  enable_deferred_cluster_creation: true
stats_flush_interval: 4s
stats_config:
  use_all_default_tags: false
  stats_matcher:
    inclusion_list:
      patterns:
        - prefix: fission.
        - prefix: http.
        - prefix: listener.
        - prefix: listener_manager.
        - prefix: cluster_manager.
        - prefix: control_plane.
        - prefix: server.
        - prefix: overload.
        - prefix: access_logs.
        - prefix: tracing.
        - prefix: cluster.miss.
        - prefix: cluster.control-plane.
        - suffix: .upstream_cx_active
        - suffix: .upstream_cx_total
        - suffix: .upstream_cx_connect_fail
        - suffix: .upstream_rq_retry
        - suffix: .upstream_rq_max_duration_reached
overload_manager:
  resource_monitors:
    - name: envoy.resource_monitors.fixed_heap
      typed_config:
        max_heap_size_bytes: "2245965906"
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.fixed_heap.v3.FixedHeapConfig
    - name: envoy.resource_monitors.global_downstream_max_connections
      typed_config:
        max_active_downstream_connections: "42400"
        "@type": type.googleapis.com/envoy.extensions.resource_monitors.downstream_connections.v3.DownstreamConnectionsConfig
  actions:
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          scaled:
            scaling_threshold: 0.8465302157618771
            saturation_threshold: 0.8629734065963155
        - name: envoy.resource_monitors.global_downstream_max_connections
          threshold:
            value: 0.465
      name: envoy.overload_actions.reduce_timeouts
      typed_config:
        timer_scale_factors:
          - timer: HTTP_DOWNSTREAM_STREAM_IDLE
            min_timeout: 0.020s
          - timer: HTTP_DOWNSTREAM_STREAM_FLUSH
            min_timeout: 0.500s
          - timer: TRANSPORT_SOCKET_CONNECT
            min_timeout: 0.500s
          - timer: HTTP_DOWNSTREAM_CONNECTION_IDLE
            min_timeout: 1s
        "@type": type.googleapis.com/envoy.config.overload.v3.ScaleTimersOverloadActionConfig
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          scaled:
            scaling_threshold: 0.8465302157618771
            saturation_threshold: 1
      name: envoy.overload_actions.reset_high_memory_stream
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          threshold:
            value: 0.9451893625494776
        - name: envoy.resource_monitors.global_downstream_max_connections
          threshold:
            value: 0.5
      name: envoy.overload_actions.stop_accepting_connections
    - triggers:
        - name: envoy.resource_monitors.global_downstream_max_connections
          threshold:
            value: 0.4
      name: envoy.overload_actions.disable_http_keepalive
  loadshed_points:
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          threshold:
            value: 0.9342272353265187
      name: envoy.load_shed_points.http_downstream_filter_check
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          threshold:
            value: 0.9123029804353584
      name: envoy.load_shed_points.http2_server_go_away_on_dispatch
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          threshold:
            value: 0.9561514902176792
      name: envoy.load_shed_points.http1_server_abort_dispatch
    - triggers:
        - name: envoy.resource_monitors.fixed_heap
          threshold:
            value: 0.9561514902176792
      name: envoy.load_shed_points.http2_server_go_away_and_close_on_dispatch
  refresh_interval: 0.046s
  buffer_factory_config:
    minimum_account_to_track_power_of_two: 12
layered_runtime:
  layers:
    - name: static
      static_layer:
        http.max_requests_per_io_cycle: 16
        envoy.reloadable_features.ext_proc_graceful_grpc_close: true
        envoy.reloadable_features.fixed_heap_use_allocated: true
        envoy.reloadable_features.http2_fix_goaway_loadshed_point: false
        re2.max_program_size.error_level: 1000000
watchdogs:
  main_thread_watchdog:
    miss_timeout: 2s
    megamiss_timeout: 2s
  worker_watchdog:
    miss_timeout: 2s
    megamiss_timeout: 2s
    kill_timeout: 25s
deferred_stat_options:
  enable_deferred_creation_stats: true
grpc_async_client_manager_config:
  max_cached_entry_idle_duration: 3153600000s
memory_allocator_manager:
  bytes_to_release: "134217728"
  soft_memory_limit_bytes: "1073741824"
stats_eviction_interval: 604800s
