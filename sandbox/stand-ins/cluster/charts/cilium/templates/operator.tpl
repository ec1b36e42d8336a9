{{- $operator := .Values.operator }}
{{- include "account" (dict "root" $ "name" "cilium-operator") }}
---
{{- $labels := dict "io.cilium/app" "operator" "name" "cilium-operator" "app.kubernetes.io/name" "cilium-operator" "app.kubernetes.io/part-of" "cilium" }}
{{- $annotations := include "cilium.podAnnotations" (list $ $operator.rollOutPods $operator.podAnnotations) | fromJson }}
{{- /* One replica cannot surge past its own anti-affinity. */}}
{{- $strategy := ternary (dict "type" "RollingUpdate" "rollingUpdate" (dict "maxUnavailable" "100%")) $operator.updateStrategy (eq (int $operator.replicas) 1) }}
apiVersion: apps/v1
kind: Deployment
{{ include "workload" (dict "root" $ "name" "cilium-operator" "labels" $labels "podAnnotations" $annotations "spec" (dict "replicas" $operator.replicas "strategy" $strategy)) }}
    spec:
      serviceAccountName: cilium-operator
      hostNetwork: true
      {{- include "placement" $operator | indent 6 }}
      containers:
        - name: cilium-operator
          image: {{ $operator.image.repository }}-generic:{{ $operator.image.tag }}
          command: [stand-in, cilium-operator]
          env:
            {{- include "cilium.env" . | nindent 12 }}
          {{- include "probe" (dict "host" "127.0.0.1" "port" 9234) | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/cilium }
      volumes:
        - { name: config, configMap: { name: cilium-config } }
