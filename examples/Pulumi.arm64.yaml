# yaml-language-server: $schema=../stack.schema.json
# 64 arm64 machines with openEuler 24.03, behind a bastion, with no internet and no DNS.
# No key names the system or the architecture: both are observed. Before the first `up`:
#   - Make the bundle with `gpuplane bundle --arch arm64`.
#   - Boot each host with cgroup v2 (systemd.unified_cgroup_hierarchy=1). `gpuplane check` names those that are not.
#   - Install NVIDIA's driver on the GPU hosts, and the ConnectX driver too.
#   - Put the host keys of the bastion and the nodes in the file `known_hosts`, beside this one.
config:
  gpuplane:cluster:
    name: arm64
    apiAddress: 10.20.0.10
    podCidr: 10.244.0.0/16 # room for 256 nodes, and fixed once the cluster exists
    maxUnavailable: 10% # an upgrade drains six workers at a time
  gpuplane:network:
    subnet: 10.20.0.0/22
    ntpServers: [10.20.0.2]
  gpuplane:ssh:
    user: ops
    bastion: { address: 198.51.100.7, user: jump }
    knownHostsFile: known_hosts
  gpuplane:nodeGroups:
    - role: control-plane
      run: { names: cp-#, firstAddress: 10.20.0.11, count: 3 }
    - role: worker
      labels: { pool: general }
      run: { names: cpu-##, firstAddress: 10.20.1.1, count: 13 }
    - role: worker
      gpu: { model: a100 }
      rdma: { vendor: "15b3" } # ConnectX
      labels: { pool: training }
      taints: [{ key: nvidia.com/gpu, effect: NoSchedule }]
      run: { names: gpu-##, firstAddress: 10.20.2.1, count: 48 }
      members: # only those that differ
        - { name: gpu-47, labels: { pool: inference }, gpu: { model: a30 } }
        - { name: gpu-48, labels: { pool: inference }, gpu: { model: a30 } }
  gpuplane:mirror:
    url: https://mirror.example.internal
    address: 10.20.0.3
  gpuplane:loadBalancer:
    start: 10.20.3.1
    stop: 10.20.3.200
  gpuplane:gateway:
    address: 10.20.0.20
    domain: k8s.example.internal
  gpuplane:storage:
    nfs: { server: 10.20.0.4, share: /srv/k8s }
