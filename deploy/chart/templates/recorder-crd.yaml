{{- if and .Values.recorder.enabled .Values.recorder.crd }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recorders.fission.io
  annotations:
    # Deleting the CRD would delete every Recorder.
    helm.sh/resource-policy: keep
spec:
  group: fission.io
  scope: Namespaced
  names: { kind: Recorder, plural: recorders }
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Enabled, type: boolean, jsonPath: .spec.enabled }
        - { name: Function, type: string, jsonPath: .spec.function }
        - { name: Triggers, type: string, jsonPath: .spec.triggers }
        - { name: Retention, type: string, jsonPath: .spec.retentionPolicy }
      schema:
        openAPIV3Schema:
          description: Has the router keep the calls to a function or to some triggers of this namespace.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [name]
              properties:
                name:
                  description: The Redis list that gets the ids of the records.
                  type: string
                  minLength: 1
                  maxLength: 253
                triggers:
                  description: The HTTPTriggers whose calls are kept.
                  type: array
                  items: { type: string }
                function:
                  description: The Function whose calls are kept, if there are no triggers.
                  type: string
                enabled:
                  type: boolean
                  default: true
                retentionPolicy:
                  description: How long a record is kept, in days such as 7d or as a duration such as 90m.
                  x-kubernetes-int-or-string: true
                evictionPolicy:
                  description: Ignored.
                  type: string
{{- end }}
