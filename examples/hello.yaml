# curl localhost:8888/hello
apiVersion: fission.io/v1
kind: Function
metadata:
  name: hello
  annotations:
    fission-envoy.io/command: node functions/hello.mjs
spec:
  environment:
    name: nodejs
  requestsPerPod: 100
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: hello
spec:
  relativeurl: /hello
  methods: [GET]
  functionref:
    type: name
    name: hello
