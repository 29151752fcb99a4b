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
            headers:
              - name: x-fission-envoy-timers
                string_match:
                  exact: 30000/600000
              - name: upgrade
                present_match: true
            prefix: ""
          route:
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            max_stream_duration:
              max_stream_duration: 600s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.respond:
                streams: yes
                stream_idle: 30s
                stream_max_duration: 10m0s
        - name: function
          response_headers_to_remove:
            - x-fission-route-miss
          match:
            headers:
              - name: x-fission-envoy-timers
                string_match:
                  exact: 30000/600000
            prefix: ""
          route:
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 30s
            max_stream_duration:
              max_stream_duration: 600s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.respond:
                streams: yes
                stream_idle: 30s
                stream_max_duration: 10m0s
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
                version: 9fbf1590674c4c8f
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
                version: 9fbf1590674c4c8f
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      metadata:
        filter_metadata:
          fission.function-list:
            functions:
              /fission-function/hello/: "default\thello\t2b3cbee3-af20-d0c4-a7c6-c26499ff4f44\t38298998\t3\tdefault.hello.e6c03a81 1 \t30000/600000\t\t"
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
            fission.whole-body:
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
                        value: "38298998"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-pool
                        value: "default.hello.e6c03a81 1 "
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-timers
                        value: 30000/600000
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
              - name: upgrade
                present_match: true
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            max_stream_duration:
              max_stream_duration: 600s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.respond:
                streams: yes
                stream_idle: 30s
                stream_max_duration: 10m0s
        - name: default/hello
          typed_per_filter_config:
            fission.headers: all as before
            fission.whole-body:
              "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
              xds_matcher:
                on_no_match:
                  action:
                    name: run
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: envoy.filters.http.buffer
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                          max_request_bytes: 1048576
            fission.reenter:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
              - name: x-fission-envoy-chunked
                present_match: false
              - name: content-length
                range_match:
                  start: "1048576"
                  end: "9007199254740992"
                invert_match: true
                treat_missing_header_as_empty: true
              - name: x-fission-envoy-pool
                present_match: true
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            retry_policy:
              retry_on: reset
              num_retries: 1
              retry_back_off:
                base_interval: 0.001s
              per_try_idle_timeout: 30s
            idle_timeout: 0s
            max_stream_duration:
              max_stream_duration: 600s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.respond:
                streams: yes
                stream_idle: 30s
                stream_max_duration: 10m0s
        - name: default/hello
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
              - name: x-fission-envoy-chunked
                present_match: false
              - name: content-length
                range_match:
                  start: "1048576"
                  end: "9007199254740992"
                invert_match: true
                treat_missing_header_as_empty: true
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 30s
            max_stream_duration:
              max_stream_duration: 600s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.respond:
                streams: yes
                stream_idle: 30s
                stream_max_duration: 10m0s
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
            idle_timeout: 30s
            max_stream_duration:
              max_stream_duration: 600s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.respond:
                streams: yes
                stream_idle: 30s
                stream_max_duration: 10m0s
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
