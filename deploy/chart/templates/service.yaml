apiVersion: v1
kind: Service
metadata:
  {{- include "fission-envoy.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "fission-envoy.selector" . | nindent 4 }}
  # Each port leads only to the pods that have one of that name.
  ports:
    - { name: http, port: 80, targetPort: http }
    - { name: metrics, port: 8080, targetPort: metrics }
