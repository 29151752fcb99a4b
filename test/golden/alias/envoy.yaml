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
                version: 33cb962b18a21d1a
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
                version: 33cb962b18a21d1a
          direct_response:
            status: 404
            body:
              inline_string: |
                404 page not found
      metadata:
        filter_metadata:
          fission.function-list:
            functions:
              /fission-function/default/hello:hello-v1/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	4	default.hello.090abb38 1 			default/hello|||1;hello-v1;default.hello.4e361a14 1 ;;;
              /fission-function/default/hello:hello-v2/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	4	default.hello.090abb38 1 			default/hello|||1;hello-v2;default.hello.aa2bdea5 2 ;;;
              /fission-function/default/hello:prod/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	4	default.hello.090abb38 1 			default/hello|header|x-user|30;hello-v1;default.hello.4e361a14 1 ;;;|70;hello-v2;default.hello.aa2bdea5 2 ;;;
              /fission-function/hello:hello-v1/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	3	default.hello.090abb38 1 			default/hello|||1;hello-v1;default.hello.4e361a14 1 ;;;
              /fission-function/hello:hello-v2/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	3	default.hello.090abb38 1 			default/hello|||1;hello-v2;default.hello.aa2bdea5 2 ;;;
              /fission-function/hello:prod/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	3	default.hello.090abb38 1 			default/hello|header|x-user|30;hello-v1;default.hello.4e361a14 1 ;;;|70;hello-v2;default.hello.aa2bdea5 2 ;;;
              /fission-function/hello/: default	hello	2b3cbee3-af20-d0c4-a7c6-c26499ff4f44	157427791	3	default.hello.090abb38 1 			default/hello|header|x-user|1;;default.hello.090abb38 1 ;;;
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
            fission.sticky:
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
                        value: "157427791"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-pool
                        value: "default.hello.4e361a14 1 "
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-version
                        value: hello-v1
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(:method)%|default/hello|hello-v1
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.sticky:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.LuaPerRoute
              filter_context:
                choice: default/hello|header|x-user|30;hello-v1;default.hello.4e361a14 1 ;;;|70;hello-v2;default.hello.aa2bdea5 2 ;;;
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
              - name: x-fission-function-version
                present_match: false
            path: /hello
            runtime_fraction:
              default_value:
                numerator: 300000
                denominator: MILLION
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            max_stream_duration:
              max_stream_duration: 0s
            cluster_specifier_plugin: admit
        - name: default/hello
          typed_per_filter_config: all as before
          match:
            headers:
              - name: :method
                string_match:
                  exact: GET
              - name: x-fission-function-version
                string_match:
                  exact: hello-v1
            path: /hello
          route:
            prefix_rewrite: /
            auto_host_rewrite: true
            timeout: 0s
            idle_timeout: 0s
            max_stream_duration:
              max_stream_duration: 0s
            cluster_specifier_plugin: admit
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
                        value: "157427791"
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-pool
                        value: "default.hello.aa2bdea5 2 "
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-function-version
                        value: hello-v2
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                  - append:
                      header:
                        key: x-fission-envoy-series
                        value: 1|637b5bc4760d|%REQ(:method)%|default/hello|hello-v2
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
            fission.sticky: all as before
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
            max_stream_duration:
              max_stream_duration: 0s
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
