apiVersion: v2
name: cilium
description: Stands in for the real chart in the sandbox
version: 1.20.1
appVersion: 1.20.1
