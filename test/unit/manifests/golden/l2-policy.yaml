apiVersion: cilium.io/v2alpha1
kind: CiliumL2AnnouncementPolicy
metadata:
  name: lan-announcements
spec:
  interfaces:
    - ^<the interface that holds each node's address>$
  loadBalancerIPs: true
