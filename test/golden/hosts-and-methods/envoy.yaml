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
        - name: default/read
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
                        key: x-fission-envoy-series
                        value: 1|9ca7e8377574|%REQ(:method)%|default/hello|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :authority
                string_match:
                  ignore_case: true
                  contains: shop.example
              - name: :authority
                string_match:
                  safe_regex:
                    regex: (?i)(?:.*@)?shop\.example\.?(?::.*)?
              - name: :method
                string_match:
                  exact: GET
            path: /cart
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
        - name: default/write
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  safe_regex:
                    regex: POST|PUT
            path: /cart
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
        - home as before
        - home as before
        - name: method-not-allowed
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :authority
                string_match:
                  ignore_case: true
                  contains: shop.example
              - name: :authority
                string_match:
                  safe_regex:
                    regex: (?i)(?:.*@)?shop\.example\.?(?::.*)?
            safe_regex:
              regex: /cart
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
        - name: method-not-allowed
          typed_per_filter_config: all as before
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            safe_regex:
              regex: /cart
          direct_response:
            status: 405
            body:
              inline_string: |
                405 method not allowed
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
