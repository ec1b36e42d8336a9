driver: { enabled: false }
cdi: { enabled: true }
toolkit:
  env:
    - { name: CONTAINERD_CONFIG, value: /etc/containerd/config.toml }
    - { name: RUNTIME_DROP_IN_CONFIG, value: /etc/containerd/conf.d/99-nvidia.toml }
    - { name: RUNTIME_CONFIG_SOURCE, value: "command,file" }
devicePlugin: { enabled: false }
migManager: { enabled: false }
gds: { enabled: false }
gdrcopy: { enabled: false }
validator:
  plugin:
    env: [{ name: WITH_WORKLOAD, value: "false" }]
