# Server-sent events: curl -N localhost:8888/countdown
apiVersion: fission.io/v1
kind: Function
metadata:
  name: countdown
  annotations:
    fission-envoy.io/command: node functions/countdown.mjs
spec:
  environment:
    name: nodejs
  requestsPerPod: 100
  streaming:
    protocol: sse
    idleTimeoutSeconds: 10
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: countdown
spec:
  relativeurl: /countdown
  methods: [GET]
  functionref:
    type: name
    name: countdown
