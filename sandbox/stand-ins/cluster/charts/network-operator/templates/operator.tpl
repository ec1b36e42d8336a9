{{- if and .Values.nfd.deployNodeFeatureRules (not .Values.nfd.enabled) }}
{{- fail "nfd.deployNodeFeatureRules needs the NodeFeatureRule CRD, which nothing installs with nfd.enabled off" }}
{{- end }}
{{- $operator := .Values.operator }}
{{- include "account" (dict "root" $ "name" "network-operator") }}
---
{{- $labels := dict "app.kubernetes.io/name" "network-operator" "app.kubernetes.io/instance" .Release.Name }}
apiVersion: apps/v1
kind: Deployment
{{ include "workload" (dict "root" $ "name" "network-operator" "labels" $labels) }}
    spec:
      serviceAccountName: network-operator
      {{- include "placement" $operator | indent 6 }}
      containers:
        - name: network-operator
          image: {{ $operator.repository }}/{{ $operator.image }}:{{ $operator.tag | default .Chart.AppVersion }}
          command: [stand-in, network-operator]
          env:
            - {{ include "env.namespace" . }}
          {{- include "probe" (dict "port" 8081) | nindent 10 }}
