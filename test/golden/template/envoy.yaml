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
            fission.capture:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.route-script:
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
        - name: default/file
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
                        key: x-fission-envoy-path
                        value: "%PATH(NQ:PATH)%"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|766027a8a603|%REQ(:method)%|default/hello|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.capture:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_to_metadata.v3.Config
              request_rules:
                - header: x-fission-envoy-path
                  on_header_present:
                    metadata_namespace: fission.template
                    key: x-fission-params-name
                    regex_value_rewrite:
                      pattern:
                        regex: ^(?:/files/((?:[!-"$&-.0->@-~]|%[0-9A-F]+;)+)\.(?:[a-z]+))$
                      substitution: =\1
                - header: x-fission-envoy-path
                  on_header_present:
                    metadata_namespace: fission.template
                    key: x-fission-params-type
                    regex_value_rewrite:
                      pattern:
                        regex: ^(?:/files/(?:(?:[!-"$&-.0->@-~]|%[0-9A-F]+;)+)\.([a-z]+))$
                      substitution: =\1
            fission.route-script:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: template
          match:
            headers:
              - name: :path
                string_match:
                  contains: .
              - name: :path
                string_match:
                  prefix: /files/
              - name: :method
                string_match:
                  exact: GET
            safe_regex:
              regex: ^(?:/files/(?:(?:[!-"$&-.0->@-~]|%[0-9A-F]+;)+)\.(?:[a-z]+))$
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
        - name: default/user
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
                        value: 1|cb5588b0e897|%REQ(:method)%|default/hello|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.route-script:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: template
          match:
            headers:
              - name: :path
                string_match:
                  prefix: /users/
              - name: :method
                string_match:
                  exact: GET
            safe_regex:
              regex: ^(?:/users/(?:[^/]+))$
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            cluster_specifier_plugin: admit
          metadata:
            filter_metadata:
              fission.route-script:
                cut: ^/users/([^/]*)$
                names: x-fission-params-id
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
            safe_regex:
              regex: ^(?:/files/(?:(?:[!-"$&-.0->@-~]|%[0-9A-F]+;)+)\.(?:[a-z]+))$|^(?:/users/(?:[^/]+))$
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
