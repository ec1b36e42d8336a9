kubeProxyReplacement: true
k8sServiceHost: 192.0.2.100
k8sServicePort: 6443
ipam: { mode: kubernetes }
routingMode: native
autoDirectNodeRoutes: true
ipv4NativeRoutingCIDR: 10.244.0.0/16
l2announcements: { enabled: true, leaseDuration: 5s, leaseRenewDeadline: 2s, leaseRetryPeriod: 500ms }
k8sClientRateLimit: { qps: 30, burst: 60 }
externalIPs: { enabled: true }
gatewayAPI: { enabled: true, enableAlpn: true, enableAppProtocol: true }
ingressController: { enabled: false }
operator: { replicas: 2 }
cni: { exclusive: false }
hubble:
  ui: { enabled: false }
  relay:
    enabled: true
    tolerations: [{ key: node-role.kubernetes.io/control-plane, operator: Exists }]
