apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata:
  name: lan-pool
spec:
  blocks:
    - start: 192.168.222.201
      stop: 192.168.222.239
---
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata:
  name: fixed-pool
spec:
  blocks: []
---
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata:
  name: gateway-pool
spec:
  blocks:
    - start: 192.168.222.200
      stop: 192.168.222.200
  serviceSelector:
    matchLabels:
      io.kubernetes.service.name: cilium-gateway-shared-gateway
      io.kubernetes.service.namespace: gateway-system
