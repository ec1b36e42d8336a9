# The real chart's defaults, for the keys that the stand-in reads.
global: { imageTag: v2.10.0 }
resourceName: nvidia.com/gpu
schedulerName: hami-scheduler
scheduler:
  replicas: 1
  leaderElect: true
  kubeScheduler:
    image: { registry: registry.cn-hangzhou.aliyuncs.com, repository: google_containers/kube-scheduler, tag: "" }
  extender:
    image: { registry: docker.io, repository: projecthami/hami, tag: "" }
  admissionWebhook:
    enabled: true
    failurePolicy: Ignore
    reinvocationPolicy: Never
    manageNamespaceSelector: true
    whitelistNamespaces: []
    namespaceSelector: { matchExpressions: [] }
    objectSelector: { matchExpressions: [] }
  certManager: { enabled: false }
  service: { type: NodePort, httpPort: 443 }
devicePlugin:
  enabled: true
  image: { registry: docker.io, repository: projecthami/hami, tag: "" }
  gpuOperatorToolkitReady: { enabled: false, hostPath: /run/nvidia/validations }
  deviceSplitCount: 10
  nodeConfiguration: { config: '{ "nodeconfig": [] }' }
  runtimeClassName: ""
  pluginPath: /var/lib/kubelet/device-plugins
  libPath: /usr/local/vgpu
  nvidiaNodeSelector: { gpu: "on" }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 1 } }
