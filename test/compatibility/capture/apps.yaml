  # Appended to the sandbox's stack file, so that a kept state has every kind of app. Nobody holds the SSH key.
  gpuplane:storage:
    nfs: { server: 192.0.2.60, share: /e2e }
  gpuplane:addons:
    - { name: hello, version: 0.1.0, after: [certManager], images: ["busybox:1.37.0"] }
  gpuplane:routes:
    - { name: hello, namespace: hello, service: hello, port: 80 }
  gpuplane:workspaces:
    - name: alice
      image: docker.io/sandbox/debian-sshd:13
      cpu: 1
      cpuRequest: 0.01
      memory: 256Mi
      ephemeralStorage: 100Mi
      ssh:
        authorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcH]
    - name: bob
      image: docker.io/sandbox/debian-sshd:13
      cpu: 1
      cpuRequest: 0.01
      memory: 256Mi
      ephemeralStorage: 100Mi
      volume: { enabled: false }
      ssh: { user: bob, password: true, service: NodePort, port: 30222 }
