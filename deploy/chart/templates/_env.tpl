{{- define "fission-envoy.env" -}}
{{- $fixed := dict
  "POD_NAMESPACE" .Release.Namespace
  "FISSION_DEFAULT_NAMESPACE" .Values.fission.defaultNamespace
  "FISSION_RESOURCE_NAMESPACES" (include "fission-envoy.namespaces" .)
  "FISSION_FUNCTION_NAMESPACE" .Values.fission.functionNamespace
  "FISSION_TENANCY_MODE" .Values.fission.tenancyMode
  "FISSION_ENVOY_WRITE_STATUS" "false"
  "FISSION_ENVOY_WRITE_ROUTES" "false"
  "FISSION_ENVOY_SHUTDOWN_DELAY" "5s"
  "GRACEFUL_SHUTDOWN_TIMEOUT" (ternary "1ms" (printf "%ds" (int .Values.drainSeconds)) (eq (int .Values.drainSeconds) 0))
  "FISSION_ENVOY_PEERS" (include "fission-envoy.nameWith" (dict "root" . "suffix" "peers"))
}}
{{- if (.Values.tls).secrets }}
{{- $_ := set $fixed "FISSION_ENVOY_TLS_PORT" "8443" }}
{{- $_ := set $fixed "FISSION_ENVOY_TLS_DIR" "/etc/fission-envoy/tls" }}
{{- end }}
{{- if .Values.keySecrets }}
{{- $_ := set $fixed "FISSION_ENVOY_KEYS_DIR" "/etc/fission-envoy/keys" }}
{{- end }}
{{- /* Fission's release has these Secrets only when the feature is on. */}}
{{- $internal := .Values.fission.internalAuthSecret | default "fission-internal-auth" | quote }}
{{- $auth := .Values.fission.authSecret | default "router" | quote }}
{{- $secret := dict
  "FISSION_INTERNAL_AUTH_SECRET" (list $internal "secret")
  "FISSION_INTERNAL_AUTH_SECRET_OLD" (list $internal "oldSecret")
  "AUTH_USERNAME" (list $auth "username")
  "AUTH_PASSWORD" (list $auth "password")
  "JWT_SIGNING_KEY" (list $auth "jwtSigningKey")
}}
{{- with .Values.recorder.redisSecret }}
{{- $_ := set $secret "FISSION_ENVOY_REDIS_URL" (list (quote .) "url") }}
{{- end }}
{{- with .Values.fission.statestore }}
{{- $_ := set $fixed "ASYNC_INVOCATION_ENABLED" "true" }}
{{- $_ := set $fixed "STATESTORE_DRIVER" (eq . "embedded" | ternary "client" "postgres") }}
{{- if eq . "embedded" }}
{{- $_ := set $fixed "STATESTORE_DSN" (printf "http://statestore.%s:8891" $.Release.Namespace) }}
{{- else }}
{{- $_ := set $secret "STATESTORE_DSN" (list (quote $.Values.fission.statestoreSecret) "dsn") }}
{{- end }}
{{- if not $.Values.edge.enabled }}
{{- $_ := set $fixed "ROUTER_INTERNAL_URL" "http://127.0.0.1:8889" }}
{{- else if not $.Values.env.ROUTER_INTERNAL_URL }}
{{- fail "With edge.enabled and fission.statestore, env.ROUTER_INTERNAL_URL must name an internal listener that the control planes can reach." }}
{{- end }}
{{- end }}
{{- if and (include "fission-envoy.isOn" .Values.env.FISSION_ENVOY_PROXY_PROTOCOL) (not (regexMatch "[^\\s,]" (.Values.env.FISSION_ENVOY_TRUSTED_PROXIES | default ""))) }}
{{- fail "env.FISSION_ENVOY_PROXY_PROTOCOL needs env.FISSION_ENVOY_TRUSTED_PROXIES, the addresses of the proxies that may send a PROXY header." }}
{{- end }}
{{- range $name, $_ := .Values.env }}
{{- if or (hasKey $fixed $name) (hasKey $secret $name) }}
{{- fail (printf "env.%s cannot be set, since the chart sets it." $name) }}
{{- end }}
{{- end }}
{{- range $name, $value := merge $fixed .Values.env }}
- { name: {{ quote $name }}, value: {{ quote $value }} }
{{- end }}
- { name: FISSION_ENVOY_PEER_ADDRESS, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
{{- range $name, $source := $secret }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef: { name: {{ first $source }}, key: {{ last $source }}, optional: true }
{{- end }}
{{- end }}
