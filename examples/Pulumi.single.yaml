# yaml-language-server: $schema=../stack.schema.json
# One machine with GPUs, on a network that has DNS. With no workers, it runs the workloads too.
# Its NVIDIA driver is already installed. docs/stack-file.md lists every key.
config:
  gpuplane:cluster:
    name: single
    # Not the machine's own address, so that two more control planes can join later.
    apiAddress: 192.0.2.100
  gpuplane:network:
    subnet: 192.0.2.0/24
    dnsServers: [192.0.2.53]
    ntpServers: [ntp.example.com]
  gpuplane:ssh:
    user: ubuntu # has sudo; if that asks for a password: pulumi config set --secret sudoPassword
  gpuplane:nodes:
    - name: workstation
      address: 192.0.2.10
      role: control-plane
      gpu: { model: l40s, splitCount: 4 }
  # DNS resolves it, so it needs no `address`. With the internet in reach, leave this section out.
  gpuplane:mirror:
    url: https://nexus.example.com
  gpuplane:gpu:
    mode: hami # up to four pods share each card
  gpuplane:networkOperator:
    enabled: false # there is no RDMA NIC, and no second network
  gpuplane:loadBalancer:
    start: 192.0.2.201
    stop: 192.0.2.219
  # In the site's DNS, point this domain and *.k8s.example.com at the address.
  gpuplane:gateway:
    address: 192.0.2.200
    domain: k8s.example.com
