# The real chart's defaults, for the keys that the stand-in reads.
nfd: { enabled: true }
cdi: { enabled: true, nriPluginEnabled: false }
daemonsets:
  updateStrategy: RollingUpdate
  priorityClassName: system-node-critical
  tolerations:
    - &gpu-taint { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
operator:
  repository: nvcr.io/nvidia
  image: gpu-operator
  priorityClassName: system-node-critical
  tolerations:
    - &control-plane { key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule }
validator: { repository: nvcr.io/nvidia, image: gpu-operator, version: v26.7.0 }
driver: { enabled: true, repository: nvcr.io/nvidia, image: driver, version: 595.91.07 }
toolkit: { enabled: true, repository: nvcr.io/nvidia/k8s, image: container-toolkit, version: v1.20.0 }
devicePlugin: { enabled: true, repository: nvcr.io/nvidia, image: k8s-device-plugin, version: v0.20.0 }
gfd: { enabled: true, repository: nvcr.io/nvidia, image: k8s-device-plugin, version: v0.20.0 }
dcgmExporter: { enabled: true, repository: nvcr.io/nvidia/k8s, image: dcgm-exporter, version: 4.6.0-4.8.3-distroless }
dcgm: { enabled: false }
migManager: { enabled: true }
nodeStatusExporter: { enabled: false }
node-feature-discovery:
  priorityClassName: system-node-critical
  worker:
    tolerations: [*control-plane, *gpu-taint]
    config: { sources: { pci: { deviceClassWhitelist: ["02", "0300", "0302"], deviceLabelFields: [vendor] } } }
