# yaml-language-server: $schema=../stack.schema.json
# A site without internet or DNS, with Prometheus and alerts. docs/monitoring.md explains it.
# To monitor your own site, copy the add-on. `gpuplane bundle --images` finds its two images.
config:
  gpuplane:cluster:
    apiAddress: 192.0.2.100
  gpuplane:network:
    subnet: 192.0.2.0/24
  gpuplane:ssh:
    user: root
  gpuplane:nodes:
    - { name: cp1, address: 192.0.2.10, role: control-plane }
    - { name: cp2, address: 192.0.2.11, role: control-plane }
    - { name: cp3, address: 192.0.2.12, role: control-plane }
    - { name: gpu1, address: 192.0.2.2, role: worker, gpu: { model: h200 } }
  gpuplane:mirror:
    url: https://nexus.example.com
    address: 192.0.2.50
  gpuplane:addons:
    - name: monitoring
      podSecurity: privileged # for the host's network, and the folder of its backups
      manifests:
        - { apiVersion: v1, kind: ServiceAccount, metadata: { name: prometheus } }
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRole
          metadata: { name: monitoring-prometheus }
          rules:
            - { apiGroups: [""], resources: [pods], verbs: [get, list, watch] }
            - { nonResourceURLs: [/metrics], verbs: [get] }
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRoleBinding
          metadata: { name: monitoring-prometheus }
          roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: monitoring-prometheus }
          subjects: [{ kind: ServiceAccount, name: prometheus, namespace: monitoring }]
        - apiVersion: v1
          kind: ConfigMap
          metadata: { name: prometheus }
          data:
            prometheus.yml: |
              global: { scrape_interval: 15s, evaluation_interval: 15s }
              rule_files: [alerts.yml]
              # To be told of an alert, name the site's Alertmanager:
              # alerting: { alertmanagers: [{ static_configs: [{ targets: ["192.0.2.60:9093"] }] }] }
              scrape_configs:
                - job_name: etcd
                  static_configs: [{ targets: ["127.0.0.1:2381"] }]
                - job_name: apiserver
                  scheme: https
                  authorization: &token { credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token }
                  tls_config: { ca_file: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt, server_name: kubernetes }
                  static_configs: [{ targets: ["127.0.0.1:6443"] }]
                  metric_relabel_configs: # these would be most of the database
                    - { action: drop, source_labels: [__name__], regex: "(apiserver|etcd)_(request|response|watch)_.*_bucket" }
                - job_name: controllers
                  scheme: https
                  authorization: *token
                  tls_config: { insecure_skip_verify: true } # they sign their own, and listen on loopback alone
                  static_configs: [{ targets: ["127.0.0.1:10257", "127.0.0.1:10259"] }]
                - job_name: backups
                  metrics_path: /metrics.txt
                  static_configs: [{ targets: ["127.0.0.1:9091"] }]
                - job_name: dcgm
                  kubernetes_sd_configs:
                    - role: pod
                      namespaces: { names: [gpu-operator] }
                      selectors: [{ role: pod, label: app=nvidia-dcgm-exporter }]
                  honor_labels: true # its pod and namespace are those of the card's user
                  relabel_configs:
                    - &running { action: keep, source_labels: [__meta_kubernetes_pod_phase], regex: Running }
                    - { action: drop, source_labels: [__meta_kubernetes_pod_container_init], regex: "true" }
                    - { source_labels: [__meta_kubernetes_pod_ip], target_label: __address__, replacement: "$1:9400" }
                    - { source_labels: [__meta_kubernetes_pod_node_name], target_label: instance }
                - job_name: cert-manager
                  kubernetes_sd_configs:
                    - role: pod
                      namespaces: { names: [cert-manager] }
                      selectors: [{ role: pod, label: app.kubernetes.io/component=controller }]
                  honor_labels: true
                  relabel_configs:
                    - *running
                    - { action: keep, source_labels: [__meta_kubernetes_pod_container_port_name], regex: http-metrics }
            alerts.yml: |
              groups:
                - name: gpuplane
                  rules:
                    - alert: GpuLost
                      expr: |
                        max by (instance, UUID) (last_over_time(DCGM_FI_DEV_GPU_TEMP[1d]))
                          unless max by (instance, UUID) (DCGM_FI_DEV_GPU_TEMP)
                      for: 5m
                      annotations: { summary: "The card {{ $labels.UUID }} in {{ $labels.instance }} no longer reports." }
                    - alert: GpuFault
                      # The others are a program's own errors.
                      expr: max by (instance, UUID) (DCGM_FI_DEV_XID_ERRORS > 0 != 13 != 31 != 43 != 45 != 68 != 109)
                      annotations: { summary: "The card {{ $labels.UUID }} in {{ $labels.instance }} has Xid {{ $value }}." }
                    - alert: EtcdMemberDown
                      # This node's member, or one that it has lost touch with. A member is among its own known peers.
                      expr: |
                        max(up{job="etcd"}) == 0
                          or count(etcd_network_known_peers) - 1 - (sum(etcd_network_active_peers) or vector(0)) > 0
                      for: 1m
                      annotations: { summary: "An etcd member is down. `gpuplane status` names it." }
                    - alert: CertificateExpiring
                      expr: |
                        max by (namespace, name) (certmanager_certificate_expiration_timestamp_seconds > 0) - time() < 7 * 86400
                          or sum(increase(apiserver_client_certificate_expiration_seconds_bucket{le=~"604800(.0)?"}[10m])) > 0
                      for: 5m
                      annotations:
                        summary: "{{ or $labels.name \"A certificate of a client of the API\" }} expires within a week."
                    - alert: BackupStale
                      # Two of backup.intervalMinutes' default, and an hour.
                      expr: time() - max(gpuplane_backup_timestamp_seconds) > 13 * 3600
                      for: 5m
                      annotations: { summary: "This control plane's last backup is over 13 hours old." }
                    - alert: TargetDown
                      expr: up{job!="etcd"} == 0
                      for: 5m
                      annotations: { summary: "{{ $labels.job }} at {{ $labels.instance }} does not answer." }
        # One on each control plane: etcd and the controllers serve metrics only there, and one outlives any other.
        - apiVersion: apps/v1
          kind: DaemonSet
          metadata: { name: prometheus }
          spec:
            selector: { matchLabels: { app: prometheus } }
            template:
              metadata: { labels: { app: prometheus } }
              spec:
                serviceAccountName: prometheus
                hostNetwork: true
                nodeSelector: { node-role.kubernetes.io/control-plane: "" }
                tolerations: [{ operator: Exists }]
                securityContext: { seccompProfile: { type: RuntimeDefault } }
                containers:
                  - name: prometheus
                    image: quay.io/prometheus/prometheus:v3.5.0
                    args:
                      - --config.file=/etc/prometheus/prometheus.yml
                      - --enable-feature=auto-reload-config
                      - --web.listen-address=127.0.0.1:9090 # it has no login
                      - --storage.tsdb.path=/prometheus
                      - --storage.tsdb.retention.size=2GB
                    resources: { requests: { cpu: 50m, memory: 256Mi }, limits: { memory: 1Gi } }
                    readinessProbe: { httpGet: { host: 127.0.0.1, port: 9090, path: /-/ready }, periodSeconds: 5 }
                    securityContext:
                      runAsUser: 65534
                      allowPrivilegeEscalation: false
                      capabilities: { drop: [ALL] }
                    volumeMounts:
                      - { name: config, mountPath: /etc/prometheus }
                      - { name: data, mountPath: /prometheus }
                  - name: backup-age
                    image: docker.io/library/busybox:1.37.0
                    command: [sh, -ec]
                    args:
                      - |
                        trap exit TERM
                        mkdir -p /tmp/www && cd /tmp/www && httpd -p 127.0.0.1:9091
                        while :; do
                          last=$(find /backups -maxdepth 1 -name '*.tar.gz' -exec stat -c %Y {} + | sort -n | tail -n 1)
                          echo "gpuplane_backup_timestamp_seconds ${last:-0}" >next && mv next metrics.txt
                          sleep 60 & wait
                        done
                    resources: { requests: { cpu: 1m, memory: 8Mi }, limits: { memory: 32Mi } }
                    securityContext: # the folder is root's alone
                      runAsUser: 0
                      allowPrivilegeEscalation: false
                      capabilities: { drop: [ALL] }
                      seLinuxOptions: { type: spc_t }
                    volumeMounts: [{ name: backups, mountPath: /backups, readOnly: true }]
                volumes:
                  - { name: config, configMap: { name: prometheus } }
                  - { name: data, emptyDir: { sizeLimit: 4Gi } }
                  - { name: backups, hostPath: { path: /var/lib/gpuplane/backups, type: Directory } }
