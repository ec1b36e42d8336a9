{{/* Packed into every chart. */}}

{{/* (dict "root" $ "name" NAME ["hook" HOOKS]): a service account that may do anything. */}}
{{- define "account" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace }}
  {{- include "account.hook" . | indent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name }}
  {{- include "account.hook" . | indent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { kind: ServiceAccount, name: {{ .name }}, namespace: {{ .root.Release.Namespace }} }
{{- end }}

{{- define "account.hook" }}
{{- with .hook }}
annotations:
  helm.sh/hook: {{ . }}
  helm.sh/hook-weight: "-5"
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}

{{/* The placement keys of one section of the values. */}}
{{- define "placement" }}
{{- range $key, $value := pick . "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* Passes the restricted Pod Security level, as the real pod does. */}}
{{- define "restricted" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* (dict "port" PORT ["host" HOST]) */}}
{{- define "probe" -}}
readinessProbe:
  httpGet: {{ toJson . }}
  periodSeconds: 3
  timeoutSeconds: 5
  failureThreshold: 5
{{- end }}

{{- define "env.namespace" -}}
{ name: POD_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
{{- end }}

{{- define "env.node" -}}
{ name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
{{- end }}

{{/* (dict "root" $ "name" NAME "labels" LABELS): a workload from its metadata to its pods' labels. */}}
{{- define "workload" -}}
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace }}
  labels: {{ toJson .labels }}
spec:
  {{- range $key, $value := .spec }}
  {{ $key }}: {{ toJson $value }}
  {{- end }}
  selector:
    matchLabels: {{ toJson .labels }}
  template:
    metadata:
      labels: {{ toJson (merge (dict) .labels (.podLabels | default dict)) }}
      {{- with .podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
{{- end }}
