{{- /* `helm upgrade --reuse-values` from an earlier release has no such value, and must get the policies too. */}}
{{- if ne (toString .Values.admissionPolicy) "false" }}
{{- /* A chart cannot read the registry in src/fission/policies.ts, so unit/swap checks that this list agrees with it. */}}
{{- $guards := list "fission-envoy.io/auth" "fission-envoy.io/require-claims" "fission-envoy.io/require-tls" "fission-envoy.io/allow-from" "fission-envoy.io/api-keys" "fission-envoy.io/webhook" }}
{{- include "fission-envoy.admissionPolicy" (dict "root" . "purpose" "keep-guards" "variable" "guards" "value" $guards "namespaces" dict) }}
{{- if not (include "fission-envoy.isOn" .Values.env.FISSION_ENVOY_CLIENT_ADDRESS_HIDDEN) }}
{{- $labels := include "fission-envoy.labels" . | fromYaml }}
{{- if .Values.edge.enabled }}
{{- $_ := set $labels "app.kubernetes.io/component" "envoy" }}
{{- end }}
{{- $own := dict "kubernetes.io/metadata.name" .Release.Namespace }}
{{- include "fission-envoy.admissionPolicy" (dict "root" . "purpose" "keep-addresses" "variable" "podLabels" "value" $labels "namespaces" $own) }}
{{- end }}
{{- end }}
