# At most two pods, one request each. Further callers wait their turn:
#   for i in 1 2 3 4 5 6; do curl localhost:8888/slow & done; wait
apiVersion: fission.io/v1
kind: Function
metadata:
  name: slow
  annotations:
    fission-envoy.io/command: node functions/slow.mjs
spec:
  environment:
    name: nodejs
  requestsPerPod: 1
  concurrency: 2
  idletimeout: 30
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: slow
spec:
  relativeurl: /slow
  methods: [GET]
  functionref:
    type: name
    name: slow
