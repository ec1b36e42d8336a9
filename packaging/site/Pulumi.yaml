# The name is part of every resource's identity. Keep it.
name: gpuplane
description: A highly available Kubernetes GPU cluster
requiredPulumiVersion: ">=3.248.0"
runtime:
  name: nodejs
  options:
    typescript: false
main: index.js
config:
  # A default provider would reach whichever cluster the ambient kubeconfig names.
  pulumi:disable-default-providers:
    value: [kubernetes]
