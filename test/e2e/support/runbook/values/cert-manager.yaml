crds: { enabled: true }
config: { gatewayAPI: { enabled: true } }
nodeSelector: &nodes { node-role.kubernetes.io/control-plane: "" }
tolerations: &taints [{ key: node-role.kubernetes.io/control-plane, operator: Exists }]
webhook: { nodeSelector: *nodes, tolerations: *taints }
cainjector: { nodeSelector: *nodes, tolerations: *taints }
startupapicheck: { nodeSelector: *nodes, tolerations: *taints }
