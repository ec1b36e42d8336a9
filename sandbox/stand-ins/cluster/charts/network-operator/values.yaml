# The real chart's defaults, for the keys that the stand-in reads.
nfd: { enabled: true, deployNodeFeatureRules: true }
operator:
  repository: nvcr.io/nvidia/cloud-native
  image: network-operator
  priorityClassName: system-node-critical
  tolerations:
    - &control-plane { key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule }
node-feature-discovery:
  image: { repository: registry.k8s.io/nfd/node-feature-discovery, tag: v0.19.0 }
  postDeleteCleanup: false
  master: { replicaCount: 1, tolerations: [*control-plane] }
  gc: { enable: true, replicaCount: 1 }
  worker:
    tolerations: [*control-plane]
    # With the network cards, which the real chart labels through a NodeFeatureRule.
    config: { sources: { pci: { deviceClassWhitelist: ["02", "0300", "0302"] } } }
