apiVersion: v2
name: cert-manager
description: Stands in for the real chart in the sandbox
version: v1.21.1
appVersion: v1.21.1
