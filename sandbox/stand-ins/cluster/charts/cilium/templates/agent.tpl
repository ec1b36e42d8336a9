{{- include "account" (dict "root" $ "name" "cilium-stand-in") }}
---
{{- $labels := dict "k8s-app" "cilium" "app.kubernetes.io/name" "cilium-agent" "app.kubernetes.io/part-of" "cilium" }}
{{- $annotations := deepCopy .Values.podAnnotations }}
{{- if .Values.rollOutCiliumPods }}
{{- $config := include (print .Template.BasePath "/cilium-configmap.yaml") . }}
{{- $_ := set $annotations "cilium.io/cilium-configmap-checksum" (sha256sum $config) }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "workload" (dict "root" $ "name" "cilium" "labels" $labels "podAnnotations" $annotations "spec" (pick .Values "updateStrategy")) }}
    spec:
      serviceAccountName: cilium-stand-in
      hostNetwork: true
      terminationGracePeriodSeconds: 3
      priorityClassName: {{ .Values.priorityClassName | default "system-node-critical" }}
      {{- include "placement" (pick .Values "nodeSelector" "tolerations") | indent 6 }}
      containers:
        - name: cilium-agent
          image: {{ include "cilium.image" .Values.image }}
          command: [stand-in, cilium-agent]
          env:
            - {{ include "env.node" . }}
            - {{ include "env.namespace" . }}
            {{- /* Without these, a pod looks for the API at a Service address that nothing serves yet. */}}
            {{- if .Values.k8sServiceHost }}
            - { name: KUBERNETES_SERVICE_HOST, value: {{ .Values.k8sServiceHost | quote }} }
            - { name: KUBERNETES_SERVICE_PORT, value: {{ .Values.k8sServicePort | quote }} }
            {{- end }}
          securityContext:
            capabilities: { add: [NET_ADMIN, NET_RAW] }
          {{- include "probe" (dict "host" "127.0.0.1" "port" 9879) | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/cilium }
            - { name: cni, mountPath: /host/etc/cni/net.d }
      volumes:
        - { name: config, configMap: { name: cilium-config } }
        - { name: cni, hostPath: { path: {{ .Values.cni.confPath | quote }}, type: DirectoryOrCreate } }
