# A prefix. The function gets the rest of the path: curl localhost:8888/files/a/b.txt
apiVersion: fission.io/v1
kind: Function
metadata:
  name: files
  annotations:
    fission-envoy.io/command: node functions/files.mjs
spec:
  environment:
    name: nodejs
  requestsPerPod: 100
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: files
spec:
  prefix: /files/
  methods: [GET]
  functionref:
    type: name
    name: files
