{{/* Lets the router list and watch `resources` of `group`, in `namespace` or, without one, everywhere. */}}
{{- define "fission-envoy.reader" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $name := printf "%s-%s-%s" .root.Release.Namespace (include "fission-envoy.name" .root) (first .resources) }}
{{- range $object := list $kind (print $kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $object }}
metadata:
  name: {{ $name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "fission-envoy.labels" $.root | nindent 4 }}
{{- if eq $object $kind }}
rules:
  - { apiGroups: [{{ $.group }}], resources: {{ toJson $.resources }}, verbs: [list, watch] }
{{- else }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "fission-envoy.name" $.root }}, namespace: {{ quote $.root.Release.Namespace }} }
{{- end }}
{{- end }}
{{- end }}
