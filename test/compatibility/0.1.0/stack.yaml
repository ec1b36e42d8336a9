config:
  gpuplane:cluster:
    name: sandbox
    apiAddress: 192.0.2.100
    ignorePreflightErrors:
      - SystemVerification
    kubelet:
      failCgroupV1: false
  gpuplane:network:
    subnet: 192.0.2.0/24
  gpuplane:ssh:
    user: root
  gpuplane:nodes:
    - name: cp1
      address: 192.0.2.10
      role: control-plane
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFOAdU/PJyFfIleW/PNliD7Sq+BPet6exLaUZhA6fnjT
    - name: cp2
      address: 192.0.2.11
      role: control-plane
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAtf/6hunYtIoVX3RtuLhDdx6x8wfabXTUxT2y7SA/t6
    - name: cp3
      address: 192.0.2.12
      role: control-plane
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOSL2Q0xHHTJ1teAmyCJLSrvB35otsjTSPKEseZmY1xs
    - name: gpu1
      address: 192.0.2.2
      role: worker
      gpu:
        model: h200
        splitCount: 10
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPCcropgIYKwdffNI762cQbcjCSnIeIqCHmdLhRTGvsb
    - name: gpu2
      address: 192.0.2.3
      role: worker
      gpu:
        model: b300
        splitCount: 4
      rdma:
        vendor: "14e4"
      hostKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIE8fQFciJtCQOqQelgiubBQKtKh/Xh7lYY3+/9m7SY0m
  gpuplane:mirror:
    url: https://mirror.test
    address: 192.0.2.50
    caCertificate: |
      -----BEGIN CERTIFICATE-----
      MIIBeDCCAR6gAwIBAgIQAS7UBQMuBpMvgCqqskXRjjAKBggqhkjOPQQDAjAcMRow
      GAYDVQQDExFTYW5kYm94IG1pcnJvciBDQTAeFw0yNjEyMjUxNzQzMjZaFw0yNzEy
      MjUxNzQzMjZaMBwxGjAYBgNVBAMTEVNhbmRib3ggbWlycm9yIENBMFkwEwYHKoZI
      zj0CAQYIKoZIzj0DAQcDQgAE/LDwPvqzoSW0Avf2iqmbjinYd3pJsXA6lD8Bhg4V
      1Wfp1lTfS7nfngLllmWToHFEdh2wykJ7sqiDuaIlhPbX5qNCMEAwDwYDVR0TAQH/
      BAUwAwEB/zAOBgNVHQ8BAf8EBAMCAgQwHQYDVR0OBBYEFOaCnhFqMIEgE9WTutP8
      kc6DKaemMAoGCCqGSM49BAMCA0gAMEUCIDAV+3u+jsQxBYK39NnheRYYeKpyZr8e
      Mc8G+yNUMPQiAiEA69rIrCDRa2ye7hhQAik4poFn1sP1ueeIx+rNlKnpAjQ=
      -----END CERTIFICATE-----
  gpuplane:versions:
    kubernetes: v1.34.3
    containerd: 2.3.5
    runc: v1.4.1
    crictl: v1.34.0
    cniPlugins: v1.1.1
  gpuplane:containerd:
    config:
      plugins:
        io.containerd.cri.v1.runtime:
          restrict_oom_score_adj: true
  gpuplane:loadBalancer:
    start: 192.0.2.201
    stop: 192.0.2.239
  gpuplane:gateway:
    address: 192.0.2.200
    domain: apps.test
  gpuplane:gpu:
    mode: hami
  gpuplane:verify:
    waive:
      - nvidia-smi
      - cuda
      - hami-sharing
      - hami-memory-limit
  gpuplane:sshPrivateKey: DUMMY
  gpuplane:storage:
    nfs:
      server: 192.0.2.60
      share: /e2e
  gpuplane:addons:
    - name: hello
      version: 0.1.0
      after:
        - certManager
      images:
        - busybox:1.37.0
  gpuplane:routes:
    - name: hello
      namespace: hello
      service: hello
      port: 80
  gpuplane:workspaces:
    - name: alice
      image: docker.io/sandbox/debian-sshd:13
      cpu: 1
      cpuRequest: 0.01
      memory: 256Mi
      ephemeralStorage: 100Mi
      ssh:
        authorizedKeys:
          - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcH
    - name: bob
      image: docker.io/sandbox/debian-sshd:13
      cpu: 1
      cpuRequest: 0.01
      memory: 256Mi
      ephemeralStorage: 100Mi
      volume:
        enabled: false
      ssh:
        user: bob
        password: true
        service: NodePort
        port: 30222
