{{- with .Values.devicePlugin }}
{{- if .enabled }}
{{- $image := include "hami.image" (list .image $.Values.global.imageTag) }}
{{- $labels := include "hami.labels" (list $ "hami-device-plugin") | fromJson }}
{{- include "account" (dict "root" $ "name" "hami-device-plugin") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hami-device-plugin
  namespace: {{ $.Release.Namespace }}
data:
  config.json: {{ .nodeConfiguration.config | toJson }}
---
apiVersion: apps/v1
kind: DaemonSet
{{ include "workload" (dict "root" $ "name" "hami-device-plugin" "labels" $labels "podLabels" (dict "hami.io/webhook" "ignore") "podAnnotations" .podAnnotations "spec" (pick . "updateStrategy")) }}
    spec:
      serviceAccountName: hami-device-plugin
      priorityClassName: system-node-critical
      {{- with .runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      {{- include "placement" (dict "nodeSelector" .nvidiaNodeSelector "tolerations" .tolerations) | indent 6 }}
      {{- if .gpuOperatorToolkitReady.enabled }}
      initContainers:
        - name: toolkit-validation
          image: {{ $image }}
          command: [wait-for, test, -f, /validations/toolkit-ready]
          volumeMounts:
            - { name: validations, mountPath: /validations }
      {{- end }}
      containers:
        - name: device-plugin
          image: {{ $image }}
          command: [stand-in, hami-device-plugin]
          env:
            - {{ include "env.node" . }}
            - { name: RESOURCE_NAME, value: {{ $.Values.resourceName | quote }} }
            - { name: DEVICE_SPLIT_COUNT, value: {{ .deviceSplitCount | quote }} }
          {{- include "probe" (dict "port" 8081) | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /config }
            - { name: sys, mountPath: /host-sys, readOnly: true }
            - { name: device-plugins, mountPath: /var/lib/kubelet/device-plugins }
            - { name: lib, mountPath: /usr/local/vgpu }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: hami-device-plugin } }
        - { name: sys, hostPath: { path: /sys } }
        - { name: tmp, hostPath: { path: /tmp } }
        - { name: device-plugins, hostPath: { path: {{ .pluginPath | quote }} } }
        - { name: lib, hostPath: { path: {{ .libPath | quote }}, type: DirectoryOrCreate } }
        - { name: validations, hostPath: { path: {{ .gpuOperatorToolkitReady.hostPath | quote }}, type: DirectoryOrCreate } }
{{- end }}
{{- end }}
