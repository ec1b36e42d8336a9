# The real chart's defaults, for the keys that the stand-in reads.
imageRegistry: quay.io
imageNamespace: jetstack
crds: { enabled: false, keep: true }
config: {}
clusterResourceNamespace: ""
enableCertificateOwnerRef: false
replicaCount: 1
nodeSelector: { kubernetes.io/os: linux }
webhook: { replicaCount: 1, timeoutSeconds: 30, nodeSelector: { kubernetes.io/os: linux } }
cainjector: { enabled: true, replicaCount: 1, nodeSelector: { kubernetes.io/os: linux } }
startupapicheck: { enabled: true, timeout: 1m, backoffLimit: 4, nodeSelector: { kubernetes.io/os: linux } }
