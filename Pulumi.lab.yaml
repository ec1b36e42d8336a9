# yaml-language-server: $schema=./stack.schema.json
# Three control planes and two GPU machines, with no internet and no DNS. docs/stack-file.md lists every key.
config:
  gpuplane:cluster:
    name: lab
    apiAddress: 192.168.222.100
    podCidr: 10.244.0.0/16
    serviceCidr: 10.96.0.0/12
  gpuplane:network:
    subnet: 192.168.222.0/24
    dnsServers: []
    ntpServers: []
  gpuplane:ssh:
    user: root
  gpuplane:nodes:
    - { name: k8s-cp1, address: 192.168.222.10, role: control-plane }
    - { name: k8s-cp2, address: 192.168.222.11, role: control-plane }
    - { name: k8s-cp3, address: 192.168.222.12, role: control-plane }
    - name: gpu-h200
      address: 192.168.222.2
      role: worker
      gpu: { model: h200, splitCount: 10 }
    - name: gpu-b300
      address: 192.168.222.3
      role: worker
      gpu: { model: b300, splitCount: 4 }
      rdma: { vendor: "14e4" } # Broadcom
  gpuplane:mirror:
    url: https://mirrors.gcoreinc.com
    address: 192.168.222.50
    style: auto
  gpuplane:versions:
    kubernetes: v1.36.4
    containerd: 2.3.5
    runc: v1.5.1
    cniPlugins: v1.9.1
    crictl: v1.36.0
    kubeVip: v1.2.3
    gatewayApi: v1.6.1
    cilium: 1.20.1
    certManager: v1.21.1
    gpuOperator: v26.7.0
    networkOperator: 26.7.0
    hami: 2.10.0
  gpuplane:loadBalancer:
    start: 192.168.222.201
    stop: 192.168.222.239
  gpuplane:gateway:
    address: 192.168.222.200
    domain: k8s.internal
  gpuplane:gpu:
    mode: hami
