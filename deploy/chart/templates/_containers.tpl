{{- define "fission-envoy.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
  readOnlyRootFilesystem: true
{{- end }}

{{- define "fission-envoy.image" -}}
image: {{ required "Set image to the control plane's image; docs/reference/install.md says how to build one." .Values.image | quote }}
imagePullPolicy: {{ .Values.imagePullPolicy }}
{{- end }}

{{/* Three quarters of Envoy's memory limit, so that it sheds load before it is killed. Empty if the heap is given. */}}
{{- define "fission-envoy.heapOfLimit" -}}
{{- $limit := dig "limits" "memory" "" (.Values.resources.envoy | default dict) | toString }}
{{- $number := regexFind "^[0-9.]+(e[+]?[0-9]+)?" $limit }}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 }}
{{- $mib := divf (mulf $number (get $units (trimPrefix $number $limit)) 0.75) 1048576 | int }}
{{- if and $mib (not .Values.env.FISSION_ENVOY_HEAP_MIB) }}{{ $mib }}{{ end }}
{{- end }}

{{- define "fission-envoy.bootstrapContainer" -}}
name: envoy-bootstrap
{{ include "fission-envoy.image" . }}
{{- if .Values.edge.enabled }}
command: [fission-envoy, bootstrap, --xds-addr, "{{ include "fission-envoy.xdsName" . }}.{{ .Release.Namespace }}.svc:18000", --xds-replicated, --envoy-admin-addr, "127.0.0.1:19000", --readiness-port, "19001", --output, /run/fission-envoy/bootstrap.json{{ if not .Values.edge.insecure }}, {{ include "fission-envoy.tlsFlags" . }}{{ end }}]
{{- else }}
command: [fission-envoy, bootstrap, --xds-addr, "127.0.0.1:18000", --envoy-admin-addr, "127.0.0.1:19000", --readiness-port, "19001", --output, /run/fission-envoy/bootstrap.json]
{{- end }}
{{- with .Values.env.FISSION_ENVOY_HEAP_MIB | default (include "fission-envoy.heapOfLimit" .) }}
env: [{ name: FISSION_ENVOY_HEAP_MIB, value: {{ quote . }} }]
{{- end }}
volumeMounts:
  - { name: envoy-bootstrap, mountPath: /run/fission-envoy }
resources: {{ toJson .Values.resources.controlPlane }}
{{ include "fission-envoy.confined" . }}
{{- end }}

{{/* Envoy gets a worker for each core of its CPU limit, or else for each of the node's cores, up to 4. */}}
{{- define "fission-envoy.envoyProgram" -}}
{{- $limit := dig "limits" "cpu" "0" (.Values.resources.envoy | default dict) | toString }}
{{- $cores := divf (trimSuffix "m" $limit) (hasSuffix "m" $limit | ternary 1000 1) | ceil | int }}
{{- with .Values.env.FISSION_ENVOY_WORKERS | default $cores -}}
envoy, --concurrency, {{ quote . }}
{{- else -}}
bash, -c, 'n=$(nproc); exec envoy --concurrency $((n < 4 ? n : 4)) "$@"', envoy
{{- end }}
{{- end }}

{{- define "fission-envoy.envoyContainer" -}}
name: envoy
image: {{ .Values.envoyImage | quote }}
command: [{{ include "fission-envoy.envoyProgram" . }}, --config-path, /run/fission-envoy/bootstrap.json, --disable-hot-restart, --drain-strategy, immediate, --log-level, warn, --file-flush-interval-msec, "1000"{{ if .Values.env.FISSION_ENVOY_FILTERS_FILE }}, --reject-unknown-dynamic-fields{{ end }}]
volumeMounts:
  - { name: envoy-bootstrap, mountPath: /run/fission-envoy, readOnly: true }
  {{- include "fission-envoy.tlsMount" . }}
resources: {{ toJson .Values.resources.envoy }}
livenessProbe:
  exec:
    command: [bash, -c, {{ .Files.Get "files/probe-envoy.sh" | quote }}, probe-envoy, "19000", "8888"]
  failureThreshold: 6
  {{- include "fission-envoy.livenessTimes" . | nindent 2 }}
{{ include "fission-envoy.confined" . }}
{{- end }}

{{- define "fission-envoy.controlPlaneContainer" -}}
name: router
{{ include "fission-envoy.image" . }}
{{- if .Values.edge.enabled }}
command: [fission-envoy, serve, --no-envoy, --xds-addr, "[$(POD_IP)]:18000", {{ .Values.edge.insecure | ternary "--xds-insecure" (include "fission-envoy.tlsFlags" .) }}{{ with include "fission-envoy.heapOfLimit" . }}, --heap-mib, {{ quote . }}{{ end }}]
{{- else }}
command: [fission-envoy, supervise, "--", serve, --no-envoy, --xds-addr, "127.0.0.1:18000", --sidecar-admin-addr, "127.0.0.1:19000"{{ with include "fission-envoy.heapOfLimit" . }}, --heap-mib, {{ quote . }}{{ end }}]
{{- end }}
args: [--routerPort, "8888", --routerInternalPort, "8889", --executorUrl, "http://executor.{{ .Release.Namespace }}"]
env:
  {{- include "fission-envoy.env" . | trim | nindent 2 }}
  {{- if .Values.edge.enabled }}
  - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
  {{- end }}
volumeMounts:
  - { name: features, mountPath: /etc/config, readOnly: true }
  {{- include "fission-envoy.tlsMount" . }}
  {{- include "fission-envoy.operatorMounts" . | nindent 2 }}
resources: {{ toJson .Values.resources.controlPlane }}
{{ include "fission-envoy.startup" 8080 }}
livenessProbe:
  httpGet: { path: /healthz, port: 8080, scheme: HTTP }
  {{- /* A supervisor must have time to restart Node first. */}}
  failureThreshold: {{ .Values.edge.enabled | ternary 5 6 }}
  {{- include "fission-envoy.livenessTimes" . | nindent 2 }}
{{ include "fission-envoy.confined" . }}
{{- end }}

{{/* What hangs cannot drain, so it gets no time to. */}}
{{- define "fission-envoy.livenessTimes" -}}
periodSeconds: 3
timeoutSeconds: 3
successThreshold: 1
terminationGracePeriodSeconds: 1
{{- end }}

{{/* Waits for /readyz on the given port. It allows a day, since a restart would not bring the API server back sooner. */}}
{{- define "fission-envoy.startup" -}}
startupProbe:
  httpGet: { path: /readyz, port: {{ . }}, scheme: HTTP }
  periodSeconds: 1
  timeoutSeconds: 1
  successThreshold: 1
  failureThreshold: 86400
{{- end }}

{{/* Envoy answers it on a port of its own, once it has its first configuration. */}}
{{- define "fission-envoy.readiness" -}}
readinessProbe:
  httpGet: { path: /readyz, port: 19001 }
  periodSeconds: 1
  {{- /* In a flood Envoy pauses in accepting connections until its timers have closed some. */}}
  timeoutSeconds: 5
{{- end }}
