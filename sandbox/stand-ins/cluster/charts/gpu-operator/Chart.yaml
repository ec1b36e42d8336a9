apiVersion: v2
name: gpu-operator
description: Stands in for the real chart in the sandbox
version: v26.7.0
appVersion: v26.7.0
dependencies: [{ name: node-feature-discovery, version: 0.19.0, condition: nfd.enabled }]
