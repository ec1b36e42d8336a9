# The real chart's defaults, for the keys that the stand-in reads.
nfd: { enabled: true, deployNodeFeatureRules: true }
operator:
  repository: nvcr.io/nvidia/cloud-native
  image: network-operator
  priorityClassName: system-node-critical
  tolerations:
    - &control-plane { key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule }
node-feature-discovery:
  postDeleteCleanup: false
  worker:
    tolerations: [*control-plane]
    # With the network cards, which the real chart labels through a NodeFeatureRule.
    config: { sources: { pci: { deviceClassWhitelist: ["02", "0300", "0302"], deviceLabelFields: [vendor] } } }
