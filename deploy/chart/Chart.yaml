apiVersion: v2
name: fission-envoy
description: A trial of fission-envoy beside Fission's own router. Install it in Fission's namespace.
version: 0.1.0
appVersion: 0.1.0
# For native sidecars.
kubeVersion: '>=1.29.0-0'
