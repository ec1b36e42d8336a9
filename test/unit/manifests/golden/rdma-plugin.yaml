apiVersion: v1
data:
  config.json: |-
    {
      "configList": [
        {
          "resourceName": "roce_shared",
          "rdmaHcaMax": 63,
          "selectors": {
            "vendors": [
              "14e4"
            ]
          }
        }
      ]
    }
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/instance: gpu-b300
    app.kubernetes.io/name: rdma-plugin
  name: rdma-plugin-gpu-b300
  namespace: rdma-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/instance: gpu-b300
    app.kubernetes.io/name: rdma-plugin
  name: rdma-plugin-gpu-b300
  namespace: rdma-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: gpu-b300
      app.kubernetes.io/name: rdma-plugin
  template:
    metadata:
      annotations:
        gpuplane.io/config-digest: 0ee4fb089b13174c514eb93b6edead0bcdf35553028aa9dd5a09cbb628352747
      labels:
        app.kubernetes.io/instance: gpu-b300
        app.kubernetes.io/name: rdma-plugin
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields:
                  - key: metadata.name
                    operator: In
                    values:
                      - gpu-b300
      automountServiceAccountToken: false
      containers:
        - command:
            - /bin/k8s-rdma-shared-dp
          image: nvcr.io/nvidia/mellanox/k8s-rdma-shared-dev-plugin:network-operator-v26.7.0
          name: rdma-plugin
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /var/lib/kubelet/device-plugins
              name: device-plugins
            - mountPath: /var/lib/kubelet/plugins_registry
              name: plugins-registry
            - mountPath: /dev/
              name: devices
            - mountPath: /k8s-rdma-shared-dev-plugin
              name: config
              readOnly: true
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      volumes:
        - hostPath:
            path: /var/lib/kubelet/device-plugins
          name: device-plugins
        - hostPath:
            path: /var/lib/kubelet/plugins_registry
          name: plugins-registry
        - hostPath:
            path: /dev/
          name: devices
        - configMap:
            name: rdma-plugin-gpu-b300
          name: config
