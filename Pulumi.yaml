name: gpuplane
description: A highly available Kubernetes GPU cluster on bare machines with no internet and no DNS
runtime:
  name: nodejs
  options:
    typescript: false
    # Types are checked by `npm run lint`; checking them at each run would cost seconds.
    nodeargs: --require ts-node/register/transpile-only
main: index.ts
config:
  # A default provider would reach whichever cluster the ambient kubeconfig names.
  pulumi:disable-default-providers:
    value: [kubernetes]
