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
                version: 5293eef2fa191551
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
                version: 5293eef2fa191551
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      metadata:
        filter_metadata:
          fission.function-list:
            functions:
              /fission-function/canary/: "default\tcanary\tbe58bbb8-87bf-9479-fcaa-2b0f7338393f\t248114744\t3\tdefault.canary.5822922e 1 \t\t\t"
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
                        key: x-fission-function-name
                        value: canary
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-namespace
                        value: default
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-uid
                        value: be58bbb8-87bf-9479-fcaa-2b0f7338393f
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-resourceversion
                        value: "248114744"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-pool
                        value: "default.canary.5822922e 1 "
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(:method)%|default/canary|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
            path: /hello
            runtime_fraction:
              default_value:
                numerator: 100000
                denominator: MILLION
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
        - default/hello as before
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
