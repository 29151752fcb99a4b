# For `promtool test rules`. Each case has one series that must fire and one that must not.
rule_files:
  - ../../deploy/monitoring/alerts.yaml
tests:
  - interval: 1m
    input_series:
      - series: fission_envoy_connected_envoys{instance="a"}
        values: 0x30
      - series: fission_envoy_connected_envoys{instance="b"}
        values: 1x30
    alert_rule_test:
      - alertname: FissionRouterHasNoEnvoy
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: No Envoy is connected to a, so routes and pods are not being published.

  - interval: 1m
    input_series:
      - series: fission_envoy_xds_rejections_total{type="cluster"}
        values: 0x15 1x15
      - series: fission_envoy_xds_rejections_total{type="routes"}
        values: 3x30
    alert_rule_test:
      - alertname: FissionRouterConfigurationRejected
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, type: cluster }
            exp_annotations:
              summary: Envoy rejected a cluster resource. The router's log has the reason.

  - interval: 1m
    input_series:
      - series: fission_envoy_watch_healthy{resource="functions"}
        values: 0x30
      - series: fission_envoy_watch_healthy{resource="httptriggers"}
        values: 1x18 0 0 0 1x9
    alert_rule_test:
      - alertname: FissionRouterWatchDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, resource: functions }
            exp_annotations:
              summary: The watch of functions is down, so changes do not reach the router.

  - interval: 1m
    input_series:
      - series: fission_invocation_failures_total{reason="executor_unavailable"}
        values: 0+5x30
      - series: fission_invocation_failures_total{reason="function_error"}
        values: 0+5x30
    alert_rule_test:
      - alertname: FissionExecutorFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, reason: executor_unavailable }
            exp_annotations:
              summary: Requests keep failing with executor_unavailable.

  - interval: 1m
    input_series:
      - series: fission_function_calls_total{function_namespace="shop",function_name="cart"}
        values: 0+100x30
      - series: fission_function_errors_total{function_namespace="shop",function_name="cart",code="500"}
        values: 0+10x30
      - series: fission_function_calls_total{function_namespace="shop",function_name="search"}
        values: 0+100x30
      - series: fission_function_errors_total{function_namespace="shop",function_name="search",code="404"}
        values: 0+50x30
      - series: fission_function_errors_total{function_namespace="shop",function_name="search",code="500"}
        values: 0+1x30
    alert_rule_test:
      - alertname: FissionFunctionErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, function_namespace: shop, function_name: cart }
            exp_annotations:
              summary: More than 5% of the calls of shop/cart end in a 5xx.

  - interval: 1m
    input_series:
      - series: fission_envoy_queue_wait_seconds_sum{function_namespace="shop",function_name="cart"}
        values: 0+120x30
      - series: fission_envoy_queue_wait_seconds_sum{function_namespace="shop",function_name="search"}
        values: 0+6x30
    alert_rule_test:
      - alertname: FissionFunctionSaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, function_namespace: shop, function_name: cart }
            exp_annotations:
              summary: Requests keep waiting for capacity on shop/cart. Raise its concurrency or requestsPerPod.

  - interval: 1m
    input_series:
      - series: fission_envoy_cold_start_seconds_sum{function_namespace="shop",function_name="cart"}
        values: 0+30x30
      - series: fission_envoy_cold_start_seconds_count{function_namespace="shop",function_name="cart"}
        values: 0+2x30
      - series: fission_envoy_cold_start_seconds_sum{function_namespace="shop",function_name="search"}
        values: 0+30x30
      - series: fission_envoy_cold_start_seconds_count{function_namespace="shop",function_name="search"}
        values: 0+20x30
    alert_rule_test:
      - alertname: FissionFunctionSlowColdStarts
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, function_namespace: shop, function_name: cart }
            exp_annotations:
              summary: Cold starts of shop/cart take more than 10 s on average.

  - name: the router goes
    interval: 1m
    input_series:
      - series: 'fission_envoy_connected_envoys{job="r",instance="a"}'
        values: '1x5 stale'
      - series: 'up{job="r",instance="a"}'
        values: '1x5 0x20'
      - series: 'up{job="other",instance="b"}'
        values: '0x26'
    alert_rule_test:
      - eval_time: 5m
        alertname: FissionRouterGone
        exp_alerts: []
      - eval_time: 9m
        alertname: FissionRouterGone
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No replica of the router can be scraped.
      - eval_time: 5m
        alertname: FissionRouterReplicaDown
        exp_alerts: []
      - eval_time: 12m
        alertname: FissionRouterReplicaDown
        exp_alerts:
          - exp_labels: { severity: warning, job: r, instance: a }
            exp_annotations:
              summary: The router at a cannot be scraped.

  - name: requests are shed
    interval: 1m
    input_series:
      - series: 'fission_invocation_failures_total{instance="a",reason="overload"}'
        values: '0x5 3x20'
    alert_rule_test:
      - eval_time: 5m
        alertname: FissionRouterShedding
        exp_alerts: []
      - eval_time: 7m
        alertname: FissionRouterShedding
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, reason: overload }
            exp_annotations:
              summary: The router at a is refusing requests because it is near its memory limit.
      - eval_time: 20m
        alertname: FissionRouterShedding
        exp_alerts: []

  - name: a trigger closes on two replicas
    interval: 1m
    input_series:
      - series: 'fission_envoy_trigger_closed{instance="a",trigger_namespace="shop",trigger_name="pay",reason="InvalidPolicy"}'
        values: '1x5 stale'
      - series: 'fission_envoy_trigger_closed{instance="b",trigger_namespace="shop",trigger_name="pay",reason="InvalidPolicy"}'
        values: '1x5 stale'
    alert_rule_test:
      - eval_time: 1m
        alertname: FissionTriggerClosed
        exp_alerts: []
      - eval_time: 3m
        alertname: FissionTriggerClosed
        exp_alerts:
          - exp_labels:
              { severity: critical, trigger_namespace: shop, trigger_name: pay, reason: InvalidPolicy }
            exp_annotations:
              summary: The trigger shop/pay answers every request with 503 (InvalidPolicy).
      - eval_time: 8m
        alertname: FissionTriggerClosed
        exp_alerts: []

  - name: a provider is down, and then a replica without its keys starts
    interval: 1m
    input_series:
      - series: 'fission_envoy_oidc_provider_up{provider="staff"}'
        values: '1 0x20'
      - series: 'fission_envoy_oidc_provider_keys{provider="staff"}'
        values: '2x10 0x10'
    alert_rule_test:
      - eval_time: 3m
        alertname: FissionProviderDown
        exp_alerts: []
      - eval_time: 7m
        alertname: FissionProviderDown
        exp_alerts:
          - exp_labels: { severity: warning, provider: staff }
            exp_annotations:
              summary: The keys of the provider staff cannot be fetched.
      - eval_time: 7m
        alertname: FissionProviderHasNoKeys
        exp_alerts: []
      - eval_time: 14m
        alertname: FissionProviderHasNoKeys
        exp_alerts:
          - exp_labels: { severity: critical, provider: staff }
            exp_annotations:
              summary: A replica has no keys of the provider staff, so its triggers answer 503.

  - name: one of two certificates nears its end
    interval: 1m
    input_series:
      - series: 'fission_envoy_tls_certificate_expiry_timestamp_seconds{certificate="shop"}'
        values: '500000x20'
      - series: 'fission_envoy_tls_certificate_expiry_timestamp_seconds{certificate="api"}'
        values: '700000x20'
    alert_rule_test:
      - eval_time: 15m
        alertname: FissionCertificateExpiring
        exp_alerts:
          - exp_labels: { severity: warning, certificate: shop }
            exp_annotations:
              summary: The TLS certificate shop expires within a week, or has expired.

  - name: a dead letter joins old ones, and a backlog ages
    interval: 1m
    input_series:
      - series: 'fission_async_dead_letters{instance="a"}'
        values: '4x10 5x50'
      - series: 'fission_async_oldest_age_seconds{instance="a"}'
        values: '0+60x30'
    alert_rule_test:
      - eval_time: 10m
        alertname: FissionAsyncDeadLetters
        exp_alerts: []
      - eval_time: 12m
        alertname: FissionAsyncDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Async calls have become dead letters in the last half hour. The status page lists them.
      - eval_time: 50m
        alertname: FissionAsyncDeadLetters
        exp_alerts: []
      - eval_time: 10m
        alertname: FissionAsyncBacklogOld
        exp_alerts: []
      - eval_time: 17m
        alertname: FissionAsyncBacklogOld
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An async call that is due was accepted more than 10 minutes ago.

  - name: a renewal cannot be used
    interval: 1m
    input_series:
      - series: fission_envoy_tls_certificates_unusable{instance="a"}
        values: 0x10 1x10
    alert_rule_test:
      - eval_time: 10m
        alertname: FissionCertificateUnusable
        exp_alerts: []
      - eval_time: 18m
        alertname: FissionCertificateUnusable
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A TLS certificate cannot be used. `fission-envoy status` says why.

  - interval: 1m
    input_series:
      - series: fission_function_calls_total{function_namespace="shop",function_name="cart"}
        values: 0+100x30
      - series: fission_function_errors_total{function_namespace="shop",function_name="cart",code="499"}
        values: 0+90x30
      - series: fission_envoy_broken_replies_total{function_namespace="shop",function_name="cart"}
        values: 0+1x30
      - series: fission_function_calls_total{function_namespace="shop",function_name="search"}
        values: 0+100x30
      - series: fission_function_errors_total{function_namespace="shop",function_name="search",code="499"}
        values: 0+20x30
      - series: fission_envoy_broken_replies_total{function_namespace="shop",function_name="search"}
        values: 0+10x30
    alert_rule_test:
      - alertname: FissionFunctionUnanswered
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, function_namespace: shop, function_name: cart }
            exp_annotations:
              summary: Most callers of shop/cart leave before it answers.
      - alertname: FissionFunctionRepliesBreakOff
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, function_namespace: shop, function_name: search }
            exp_annotations:
              summary: More than 5% of the replies of shop/search break off.

  - interval: 1m
    input_series:
      - series: fission_async_retries_total{instance="a"}
        values: 0x30
      - series: fission_async_queue_depth{instance="a"}
        values: 0x10 stale
      - series: fission_async_retries_total{instance="b"}
        values: 0x30
      - series: fission_async_queue_depth{instance="b"}
        values: 0x30
    alert_rule_test:
      - alertname: FissionStatestoreDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: The router at a cannot read the statestore, so async calls are refused or wait.
