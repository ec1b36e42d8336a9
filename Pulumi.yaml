name: gpuplane
description: A highly available Kubernetes GPU cluster on bare machines with no internet and no DNS
runtime:
  name: nodejs
  options:
    typescript: false
    # Pulumi's own loader would compile every file at each run. Types are checked by `npm run lint`.
    nodeargs: --require ./packaging/register.js
main: index.ts
config:
  # A default provider would reach whichever cluster the ambient kubeconfig names.
  pulumi:disable-default-providers:
    value: [kubernetes]
