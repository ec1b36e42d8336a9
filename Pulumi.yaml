name: gpuplane
description: A highly available Kubernetes GPU cluster on bare machines with no internet and no DNS
requiredPulumiVersion: ">=3.248.0"
runtime:
  name: nodejs
  options:
    typescript: false
main: program.js
config:
  # A default provider would reach whichever cluster the ambient kubeconfig names.
  pulumi:disable-default-providers:
    value: [kubernetes]
