# A Function without a command shows what it was sent: curl localhost:8888/echo -d hi
apiVersion: fission.io/v1
kind: Function
metadata:
  name: echo
spec:
  environment:
    name: nodejs
---
apiVersion: fission.io/v1
kind: HTTPTrigger
metadata:
  name: echo
spec:
  relativeurl: /echo
  methods: [GET, POST]
  functionref:
    type: name
    name: echo
