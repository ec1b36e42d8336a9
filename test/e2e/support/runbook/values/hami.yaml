scheduler:
  kubeScheduler:
    image: { registry: registry.k8s.io, repository: kube-scheduler, tag: "" }
  nodeSelector: { node-role.kubernetes.io/control-plane: "" }
  tolerations: [{ key: node-role.kubernetes.io/control-plane, operator: Exists }]
  service: { type: ClusterIP }
  # The stand-in's chart has no hook that makes a certificate.
  certManager: { enabled: true }
  patch: { enabled: false }
  admissionWebhook:
    failurePolicy: Fail
    whitelistNamespaces: [kube-system, gpu-operator, nvidia-network-operator, hami-system, cert-manager]
devicePlugin:
  runtimeClassName: nvidia
  gpuOperatorToolkitReady: { enabled: true }
  deviceListStrategy: envvar
  nodeConfiguration:
    config: '{"nodeconfig": [{"name": "gpu1", "operatingmode": "hami-core", "devicesplitcount": 6}]}'
