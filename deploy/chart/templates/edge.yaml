{{- if .Values.edge.enabled }}
{{ include "fission-envoy.component" (dict "root" . "name" "control-plane" "replicas" .Values.replicas) }}
      serviceAccountName: {{ include "fission-envoy.name" . }}
      containers:
        - {{ include "fission-envoy.controlPlaneContainer" . | indent 10 | trim }}
          ports:
            - { name: xds, containerPort: 18000 }
            - { name: metrics, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /readyz, port: 8080 }
            periodSeconds: 1
      volumes:
        {{- include "fission-envoy.featuresVolume" . | nindent 8 }}
        {{- include "fission-envoy.operatorVolumes" . | nindent 8 }}
        {{- include "fission-envoy.tlsVolume" (dict "root" . "value" "controlPlaneSecret") | nindent 8 }}
---
{{ include "fission-envoy.component" (dict "root" . "name" "envoy" "replicas" .Values.edge.envoys) }}
      automountServiceAccountToken: false
      initContainers:
        - {{ include "fission-envoy.bootstrapContainer" . | indent 10 | trim }}
      containers:
        - {{ include "fission-envoy.envoyContainer" . | indent 10 | trim }}
          ports:
            - { name: http, containerPort: 8888 }
            - { name: internal, containerPort: 8889 }
            {{- if (.Values.tls).secrets }}
            - { name: https, containerPort: 8443 }
            {{- end }}
          # The readiness port answers even if Envoy has rejected the public listener, so that listener must answer first.
          {{- include "fission-envoy.startup" 8888 | nindent 10 }}
          {{- include "fission-envoy.readiness" . | nindent 10 }}
          lifecycle:
            preStop:
              exec:
                command: [bash, -c, {{ .Files.Get "files/drain-envoy.sh" | quote }}, drain-envoy, "19000", "5", {{ int .Values.drainSeconds | quote }}]
      volumes:
        - { name: envoy-bootstrap, emptyDir: {} }
        {{- include "fission-envoy.tlsVolume" (dict "root" . "value" "envoySecret") | nindent 8 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fission-envoy.xdsName" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "fission-envoy.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "fission-envoy.selector" . | nindent 4 }}
    app.kubernetes.io/component: control-plane
  ports:
    - { name: xds, port: 18000, targetPort: xds }
{{- end }}
