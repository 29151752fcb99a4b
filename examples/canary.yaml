# Two functions share one path by weight. Edit the weights while this runs:
#   while curl localhost:8888/canary; do sleep 0.2; done
apiVersion: fission.io/v1
kind: Function
metadata:
  name: stable
  annotations:
    fission-envoy.io/command: node functions/version.mjs stable
spec:
  environment:
    name: nodejs
  requestsPerPod: 100
---
apiVersion: fission.io/v1
kind: Function
metadata:
  name: canary
  annotations:
    fission-envoy.io/command: node functions/version.mjs canary
spec:
  environment:
    name: nodejs
  requestsPerPod: 100
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: canary
spec:
  relativeurl: /canary
  methods: [GET]
  functionref:
    type: function-weights
    functionweights:
      stable: 80
      canary: 20
