# The real chart's defaults, for the keys that the stand-in reads.
nfd: { enabled: true, deployNodeFeatureRules: true }
operator:
  repository: nvcr.io/nvidia/cloud-native
  image: network-operator
  priorityClassName: system-node-critical
  tolerations:
    - { key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule }
