apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: { name: lan-pool }
spec:
  blocks: [{ start: 192.0.2.201, stop: 192.0.2.239 }]
---
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: { name: shared-gateway-address }
spec:
  blocks: [{ cidr: 192.0.2.200/32 }]
  serviceSelector:
    matchLabels: { io.kubernetes.service.namespace: gateway-system }
---
apiVersion: cilium.io/v2alpha1
kind: CiliumL2AnnouncementPolicy
metadata: { name: lan-l2 }
spec: { loadBalancerIPs: true }
---
apiVersion: mellanox.com/v1alpha1
kind: NicClusterPolicy
metadata: { name: nic-cluster-policy }
spec:
  secondaryNetwork:
    multus: { repository: nvcr.io/nvidia/mellanox, image: multus-cni, version: network-operator-v26.7.0 }
    cniPlugins: { repository: nvcr.io/nvidia/mellanox, image: plugins, version: network-operator-v26.7.0 }
  nvIpam: { repository: nvcr.io/nvidia/mellanox, image: nvidia-k8s-ipam, version: network-operator-v26.7.0 }
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: { name: selfsigned-bootstrap }
spec: { selfSigned: {} }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: internal-root-ca, namespace: cert-manager }
spec:
  isCA: true
  commonName: Internal root
  secretName: internal-root-ca
  duration: 87600h
  issuerRef: { kind: ClusterIssuer, name: selfsigned-bootstrap }
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: { name: internal-ca }
spec: { ca: { secretName: internal-root-ca } }
---
apiVersion: v1
kind: Namespace
metadata: { name: gateway-system }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: apps-wildcard-tls, namespace: gateway-system }
spec:
  secretName: apps-wildcard-tls
  dnsNames: ["*.apps.test", apps.test]
  ipAddresses: [192.0.2.200]
  duration: 2160h
  issuerRef: { kind: ClusterIssuer, name: internal-ca }
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: { name: shared-gateway, namespace: gateway-system }
spec:
  gatewayClassName: cilium
  infrastructure:
    annotations: { lbipam.cilium.io/ips: 192.0.2.200 }
  listeners:
    - { name: http, protocol: HTTP, port: 80, allowedRoutes: { namespaces: { from: All } } }
    - name: https
      protocol: HTTPS
      port: 443
      tls: { mode: Terminate, certificateRefs: [{ name: apps-wildcard-tls }] }
      allowedRoutes: { namespaces: { from: All } }
