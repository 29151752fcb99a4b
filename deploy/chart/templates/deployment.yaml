apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fission-envoy.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "fission-envoy.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fission-envoy.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ include "fission-envoy.name" . }}
      # 5 s to leave the Service, the drain, and 10 s to exit.
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 15 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - {{ include "fission-envoy.bootstrapContainer" . | indent 10 | trim }}
        - {{ include "fission-envoy.envoyContainer" . | indent 10 | trim }}
          # A native sidecar, which gets SIGTERM only once the control plane has exited.
          restartPolicy: Always
      containers:
        - {{ include "fission-envoy.controlPlaneContainer" . | indent 10 | trim }}
          ports:
            - { name: http, containerPort: 8888 }
            - { name: internal, containerPort: 8889 }
            - { name: metrics, containerPort: 8080 }
          {{- include "fission-envoy.probes" . | nindent 10 }}
      volumes:
        - { name: envoy-bootstrap, emptyDir: {} }
        # Not optional: without it, a trial would serve with no login what Fission guards with one.
        - { name: features, configMap: { name: feature-config } }
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
