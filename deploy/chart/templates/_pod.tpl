{{- define "fission-envoy.podSettings" -}}
# 5 s to leave the Service, the drain, and 10 s to exit.
terminationGracePeriodSeconds: {{ add .Values.drainSeconds 15 }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: { type: RuntimeDefault }
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end }}

{{- define "fission-envoy.featuresVolume" -}}
# Not optional: without it, a trial would serve with no login what Fission guards with one.
- { name: features, configMap: { name: feature-config } }
{{- end }}

{{- define "fission-envoy.operatorVolumes" -}}
{{- range $index, $name := (.Values.tls).secrets }}
- { name: tls-{{ $index }}, secret: { secretName: {{ quote $name }} } }
{{- end }}
{{- range $index, $name := .Values.keySecrets }}
- { name: keys-{{ $index }}, secret: { secretName: {{ quote $name }}, optional: true } }
{{- end }}
{{- with .Values.filesConfigMap }}
- { name: files, configMap: { name: {{ quote . }} } }
{{- end }}
{{- end }}

{{- define "fission-envoy.operatorMounts" -}}
{{- range $index, $_ := (.Values.tls).secrets }}
- { name: tls-{{ $index }}, mountPath: /etc/fission-envoy/tls/{{ printf "%03d" $index }}, readOnly: true }
{{- end }}
{{- range $index, $name := .Values.keySecrets }}
- { name: keys-{{ $index }}, mountPath: {{ printf "/etc/fission-envoy/keys/%s" $name | quote }}, readOnly: true }
{{- end }}
{{- if .Values.filesConfigMap }}
- { name: files, mountPath: /etc/fission-envoy/files, readOnly: true }
{{- end }}
{{- end }}
