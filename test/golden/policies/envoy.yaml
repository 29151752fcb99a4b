- "@type": type.googleapis.com/envoy.config.route.v3.ScopedRouteConfiguration
  name: limit/default/hello
  route_configuration_name: limit/default/hello
  key:
    fragments:
      - string_key: limit/default/hello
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
                version: ac5c16b0a4e7dbdd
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
                version: ac5c16b0a4e7dbdd
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      metadata:
        filter_metadata:
          fission.function-list:
            functions:
              /fission-function/hello/: "default\thello\t2b3cbee3-af20-d0c4-a7c6-c26499ff4f44\t157071797\t3\tdefault.hello.96a92a80 1 \t\t\t"
  response_headers_to_add: all as before
  response_headers_to_remove:
    - proxy-authenticate
    - proxy-authorization
    - te
    - trailer
    - access-control-allow-origin
- "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
  name: limit/default/hello
  virtual_hosts:
    - name: limit
      domains:
        - "*"
      routes:
        - name: default/hello
          match:
            prefix: ""
          route:
            cluster: none
      typed_per_filter_config:
        fission.rate-limit:
          "@type": type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
          response_headers_to_add:
            - header:
                key: retry-after
                value: "1"
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          descriptors:
            - entries:
                - key: masked_remote_address
              token_bucket:
                max_tokens: 10
                tokens_per_fill: 10
                fill_interval: 1s
          rate_limits:
            - actions:
                - masked_remote_address:
                    v6_prefix_mask_len: 64
          stat_prefix: policy
          token_bucket:
            max_tokens: 10
            tokens_per_fill: 10
            fill_interval: 1s
          filter_enabled:
            default_value:
              numerator: 100
          filter_enforced:
            default_value:
              numerator: 100
          always_consume_default_token_bucket: false
          rate_limited_as_resource_exhausted: true
          max_dynamic_descriptors: 32768
        fission.from-limit:
          "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
          name: limit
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
            fission.allow-from:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.to-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.rate-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.from-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.body-limit:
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
            fission.after-compress:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.brotli:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.gzip:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.before-compress:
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
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(x-fission-envoy-other-method?:method)%||
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.allow-from:
              "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute
              rbac:
                rules:
                  policies:
                    allow-from:
                      permissions:
                        - any: true
                      principals:
                        - not_id:
                            and_ids:
                              ids:
                                - not_id:
                                    remote_ip:
                                      address_prefix: "::"
                                      prefix_len: 128
                                - or_ids:
                                    ids:
                                      - remote_ip:
                                          address_prefix: 10.0.0.0
                                          prefix_len: 8
                  action: DENY
            fission.to-limit:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: limit
              filter_context:
                table: limit/default/hello
                source: client-ip
            fission.rate-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.from-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
          response_headers_to_add:
            - header:
                key: content-type
                value: text/plain; charset=utf-8
              append_action: OVERWRITE_IF_EXISTS_OR_ADD
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
              - name: content-length
                range_match:
                  start: "1048577"
                  end: "9007199254740992"
            path: /hello
          direct_response:
            status: 413
            body:
              inline_string: |
                413 Payload Too Large: the body exceeds the trigger's max-body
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
                        value: "157071797"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-pool
                        value: "default.hello.96a92a80 1 "
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(:method)%|default/hello|
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.allow-from: all as before
            fission.to-limit:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: limit
              filter_context:
                table: limit/default/hello
                source: client-ip
            fission.rate-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.from-limit:
              "@type": type.googleapis.com/envoy.config.route.v3.FilterConfig
              config:
                "@type": ""
            fission.body-limit:
              "@type": type.googleapis.com/envoy.extensions.common.matching.v3.ExtensionWithMatcherPerRoute
              xds_matcher:
                matcher_list:
                  matchers:
                    - predicate: all as before
                      on_match:
                        action:
                          name: skip
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.filters.common.matcher.action.v3.SkipFilter
                    - predicate: all as before
                      on_match:
                        action:
                          name: run
                          typed_config:
                            "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                            typed_config:
                              name: envoy.filters.http.buffer
                              typed_config:
                                "@type": type.googleapis.com/envoy.extensions.filters.http.buffer.v3.Buffer
                                max_request_bytes: 1048576
                on_no_match:
                  action:
                    name: run
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                      typed_config:
                        name: envoy.filters.http.body_size_limit
                        typed_config:
                          "@type": type.googleapis.com/envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                          max_request_bytes: "1048576"
            fission.brotli:
              "@type": type.googleapis.com/envoy.extensions.filters.http.compressor.v3.CompressorPerRoute
              overrides:
                response_direction_config: {}
            fission.gzip:
              "@type": type.googleapis.com/envoy.extensions.filters.http.compressor.v3.CompressorPerRoute
              overrides:
                response_direction_config: {}
            fission.before-compress:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: compress
            fission.after-compress:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              name: compress
              filter_context:
                is_after: yes
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
              - name: x-fission-envoy-chunked
                present_match: true
              - name: x-fission-envoy-pool
                present_match: false
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 60s
            cluster_specifier_plugin: admit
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
