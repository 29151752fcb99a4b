- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: pool.0
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options:
        idle_timeout: 4s
        max_headers_count: 2000
        max_stream_duration: 60s
        max_response_headers_kb: 1024
      explicit_http_config:
        http_protocol_options:
          header_key_format:
            proper_case_words: {}
          allow_chunked_length: true
  connect_timeout: 1.550s
  per_connection_buffer_limit_bytes: 32768
  circuit_breakers:
    thresholds:
      - max_connections: 4294967295
        max_pending_requests: 4294967295
        max_requests: 4294967295
        max_retries: 4294967295
  alt_stat_name: function.default/hello
  upstream_connection_options:
    tcp_keepalive:
      keepalive_time: 30
      keepalive_interval: 30
  load_assignment:
    endpoints:
      - lb_endpoints:
          - endpoint:
              address:
                socket_address:
                  address: 10.0.0.1
                  port_value: 8888
              hostname: 10.0.0.1:8888
        locality:
          zone: pods
    cluster_name: pool.0
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: pool.0.attempts
  typed_extension_protocol_options: {}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers:
    thresholds:
      - max_connections: 4294967295
        max_pending_requests: 4294967295
        max_requests: 4294967295
        max_retries: 4294967295
  metadata:
    filter_metadata:
      fission:
        cluster: pool.0
        timeout_ms: "59000"
        protocol: http1
  alt_stat_name: function.default/hello
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.clusters.composite.v3.ClusterConfig
      clusters:
        - name: pool.0
        - name: miss.lingering
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: pool.queue
  typed_extension_protocol_options: {}
  alt_stat_name: sentinel
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: service.0
  typed_extension_protocol_options: all as before
  type: EDS
  eds_cluster_config:
    eds_config:
      ads: {}
      initial_fetch_timeout: 0s
      resource_api_version: V3
  connect_timeout: 1.550s
  per_connection_buffer_limit_bytes: 32768
  lb_policy: LEAST_REQUEST
  circuit_breakers:
    thresholds:
      - max_connections: 4294967295
        max_pending_requests: 4294967295
        max_requests: 4294967295
        max_retries: 4294967295
  alt_stat_name: function.default/hello
  upstream_connection_options:
    tcp_keepalive:
      keepalive_time: 30
      keepalive_interval: 30
- "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
  name: service.0.attempts
  typed_extension_protocol_options: {}
  lb_policy: CLUSTER_PROVIDED
  circuit_breakers:
    thresholds:
      - max_connections: 4294967295
        max_pending_requests: 4294967295
        max_requests: 4294967295
        max_retries: 4294967295
  metadata:
    filter_metadata:
      fission:
        cluster: service.0
        timeout_ms: "59000"
        protocol: http1
  alt_stat_name: function.default/hello
  cluster_type:
    name: envoy.clusters.composite
    typed_config:
      "@type": type.googleapis.com/envoy.extensions.clusters.composite.v3.ClusterConfig
      clusters:
        - name: service.0
        - name: miss.lingering
- "@type": type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment
  endpoints:
    - lb_endpoints:
        - endpoint:
            address:
              socket_address:
                address: 10.0.0.1
                port_value: 8888
            hostname: 10.0.0.1:8888
      locality:
        zone: pods
  cluster_name: service.0
