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
          typed_per_filter_config:
            fission.headers:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutationPerRoute
              mutations:
                request_mutations:
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          response_headers_to_add:
            - header:
                key: access-control-allow-origin
                value: "%REQ(origin)%"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - header:
                key: access-control-allow-credentials
                value: "true"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - header:
                key: access-control-allow-methods
                value: GET
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - header:
                key: access-control-max-age
                value: "600"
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
              - name: origin
                string_match:
                  exact: https://app.example
            path: /hello
          direct_response:
            status: 204
        - name: default/hello
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers: all as before
            path: /hello
          direct_response:
            status: 403
            body:
              inline_string: |
                cross-origin requests not permitted
        - name: default/hello
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: access-control-allow-origin
                value: "%REQ(origin)%"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
            - header:
                key: access-control-allow-credentials
                value: "true"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
              - name: origin
                string_match:
                  exact: https://app.example
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
        - name: default/hello
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: GET|OPTIONS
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
