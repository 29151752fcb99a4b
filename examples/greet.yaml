# A template. The function gets each variable as a header: curl localhost:8888/greet/Ada
apiVersion: fission.io/v1
kind: Function
metadata:
  name: greet
  annotations:
    fission-envoy.io/command: node functions/greet.mjs
spec:
  environment:
    name: nodejs
  requestsPerPod: 100
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: greet
spec:
  relativeurl: /greet/{name}
  methods: [GET]
  functionref:
    type: name
    name: greet
