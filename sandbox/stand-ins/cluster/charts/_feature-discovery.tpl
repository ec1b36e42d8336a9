{{/* Node Feature Discovery, a subchart of both of NVIDIA's operators. */}}
{{- define "feature-discovery" }}
{{- if .Values.nfd.enabled }}
{{- $nfd := get .Values "node-feature-discovery" }}
{{- $name := printf "%s-node-feature-discovery" .Release.Name }}
{{- $image := printf "%s:%s" $nfd.image.repository $nfd.image.tag }}
{{- $labels := dict "app.kubernetes.io/name" "node-feature-discovery" "app.kubernetes.io/instance" .Release.Name }}
{{- include "account" (dict "root" $ "name" $name) }}
---
apiVersion: apps/v1
kind: DaemonSet
{{ include "workload" (dict "root" $ "name" (print $name "-worker") "labels" (merge (dict "role" "worker") $labels)) }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "placement" $nfd.worker | indent 6 }}
      initContainers:
        - name: label
          image: {{ $image }}
          command: [stand-in, feature-discovery, node]
          env:
            - {{ include "env.node" . }}
            - { name: PCI_CLASSES, value: {{ join "," $nfd.worker.config.sources.pci.deviceClassWhitelist | quote }} }
          volumeMounts:
            - { name: sys, mountPath: /host-sys, readOnly: true }
      containers:
        - { name: worker, image: {{ $image | quote }} }
      volumes:
        - { name: sys, hostPath: { path: /sys } }
{{- /* Placeholders, for their placement: the real garbage collector does not tolerate control planes either. */}}
{{- range $role := ternary (list "master" "gc") (list "master") $nfd.gc.enable }}
{{- $values := get $nfd $role }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "workload" (dict "root" $ "name" (print $name "-" $role) "labels" (merge (dict "role" $role) $labels) "spec" (dict "replicas" $values.replicaCount)) }}
    spec:
      {{- include "placement" $values | indent 6 }}
      containers:
        - { name: {{ $role }}, image: {{ $image | quote }} }
{{- end }}
{{- if $nfd.postDeleteCleanup }}
{{- include "account" (dict "root" $ "name" (print $name "-prune") "hook" "post-delete") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-prune
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}-prune
      {{- include "placement" $nfd.master | indent 6 }}
      containers:
        - { name: prune, image: {{ $image | quote }}, command: [stand-in, feature-discovery, prune] }
{{- end }}
{{- end }}
{{- end }}
