groups:
  - name: fission-envoy
    rules:
      - alert: FissionRouterGone
        expr: absent(fission_envoy_connected_envoys)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica of the router can be scraped.

      - alert: FissionRouterReplicaDown
        expr: up == 0 and on (job, instance) last_over_time(fission_envoy_connected_envoys[6h])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The router at {{ $labels.instance }} cannot be scraped.

      - alert: FissionRouterHasNoEnvoy
        expr: fission_envoy_connected_envoys == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No Envoy is connected to {{ $labels.instance }}, so routes and pods are not being published.

      - alert: FissionRouterConfigurationRejected
        expr: increase(fission_envoy_xds_rejections_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: Envoy rejected a {{ $labels.type }} resource. The router's log has the reason.

      - alert: FissionRouterWatchDown
        expr: fission_envoy_watch_healthy == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The watch of {{ $labels.resource }} is down, so changes do not reach the router.

      - alert: FissionRouterShedding
        expr: increase(fission_invocation_failures_total{reason="overload"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The router at {{ $labels.instance }} is refusing requests because it is near its memory limit.

      - alert: FissionTriggerClosed
        expr: max by (trigger_namespace, trigger_name, reason) (fission_envoy_trigger_closed)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The trigger {{ $labels.trigger_namespace }}/{{ $labels.trigger_name }} answers every request with 503 ({{ $labels.reason }}).

      - alert: FissionProviderDown
        expr: min by (provider) (fission_envoy_oidc_provider_up) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The keys of the provider {{ $labels.provider }} cannot be fetched.

      - alert: FissionProviderHasNoKeys
        expr: min by (provider) (fission_envoy_oidc_provider_keys) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A replica has no keys of the provider {{ $labels.provider }}, so its triggers answer 503.

      - alert: FissionCertificateExpiring
        expr: min by (certificate) (fission_envoy_tls_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The TLS certificate {{ $labels.certificate }} expires within a week, or has expired.

      - alert: FissionCertificateUnusable
        expr: max(fission_envoy_tls_certificates_unusable) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A TLS certificate cannot be used. `fission-envoy status` says why.

      - alert: FissionAsyncDeadLetters
        expr: max(fission_async_dead_letters) > min(min_over_time(fission_async_dead_letters[30m]))
        labels:
          severity: warning
        annotations:
          summary: Async calls have become dead letters in the last half hour. The status page lists them.

      - alert: FissionAsyncBacklogOld
        expr: max(fission_async_oldest_age_seconds) > 600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An async call that is due was accepted more than 10 minutes ago.

      - alert: FissionStatestoreDown
        expr: fission_async_retries_total unless on (job, instance) fission_async_queue_depth
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The router at {{ $labels.instance }} cannot read the statestore, so async calls are refused or wait.

      - alert: FissionExecutorFailing
        expr: sum by (reason) (rate(fission_invocation_failures_total{reason=~"executor_unavailable|specialization_failed"}[5m])) > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Requests keep failing with {{ $labels.reason }}.

      - alert: FissionFunctionErrors
        expr: |
          sum by (function_namespace, function_name) (rate(fission_function_errors_total{code=~"5.."}[5m]))
            / sum by (function_namespace, function_name) (rate(fission_function_calls_total[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: More than 5% of the calls of {{ $labels.function_namespace }}/{{ $labels.function_name }} end in a 5xx.

      - alert: FissionFunctionUnanswered
        expr: |
          sum by (function_namespace, function_name) (rate(fission_function_errors_total{code="499"}[5m]))
            / sum by (function_namespace, function_name) (rate(fission_function_calls_total[5m])) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Most callers of {{ $labels.function_namespace }}/{{ $labels.function_name }} leave before it answers.

      - alert: FissionFunctionRepliesBreakOff
        expr: |
          sum by (function_namespace, function_name) (rate(fission_envoy_broken_replies_total[5m]))
            / sum by (function_namespace, function_name) (rate(fission_function_calls_total[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: More than 5% of the replies of {{ $labels.function_namespace }}/{{ $labels.function_name }} break off.

      - alert: FissionFunctionSaturated
        expr: sum by (function_namespace, function_name) (rate(fission_envoy_queue_wait_seconds_sum[5m])) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Requests keep waiting for capacity on {{ $labels.function_namespace }}/{{ $labels.function_name }}. Raise its concurrency or requestsPerPod.

      - alert: FissionFunctionSlowColdStarts
        expr: |
          sum by (function_namespace, function_name) (rate(fission_envoy_cold_start_seconds_sum[15m]))
            / sum by (function_namespace, function_name) (rate(fission_envoy_cold_start_seconds_count[15m])) > 10
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Cold starts of {{ $labels.function_namespace }}/{{ $labels.function_name }} take more than 10 s on average.
