{{- include "account" (dict "root" $ "name" "cilium") }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cilium-config
  namespace: {{ .Release.Namespace }}
data:
  {{- include "cilium.config" . | nindent 2 }}
---
{{- $labels := dict "k8s-app" "cilium" "app.kubernetes.io/name" "cilium-agent" "app.kubernetes.io/part-of" "cilium" }}
{{- $annotations := include "cilium.podAnnotations" (list $ .Values.rollOutCiliumPods .Values.podAnnotations) | fromJson }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "workload" (dict "root" $ "name" "cilium" "labels" $labels "podAnnotations" $annotations "spec" (pick .Values "updateStrategy")) }}
    spec:
      serviceAccountName: cilium
      hostNetwork: true
      terminationGracePeriodSeconds: 3
      {{- include "placement" .Values | indent 6 }}
      containers:
        - name: cilium-agent
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          command: [stand-in, cilium-agent]
          env:
            {{- include "cilium.env" . | nindent 12 }}
          securityContext:
            capabilities: { add: [NET_ADMIN, NET_RAW] }
          {{- include "probe" (dict "host" "127.0.0.1" "port" 9879) | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/cilium }
            - { name: cni, mountPath: /host/etc/cni/net.d }
      volumes:
        - { name: config, configMap: { name: cilium-config } }
        - { name: cni, hostPath: { path: {{ .Values.cni.confPath | quote }}, type: DirectoryOrCreate } }
