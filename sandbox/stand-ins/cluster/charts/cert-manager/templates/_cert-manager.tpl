{{/* (list $ COMPONENT) */}}
{{- define "cert-manager.image" -}}
{{- $root := first . }}
{{- $root.Values.imageRegistry }}/{{ $root.Values.imageNamespace }}/cert-manager-{{ last . }}:{{ $root.Chart.AppVersion }}
{{- end }}

{{/* (dict "root" $ "name" NAME "component" COMPONENT "values" SECTION): a Deployment up to its container's image. */}}
{{- define "cert-manager.deployment" -}}
{{- $app := ternary "cert-manager" .component (eq .component "controller") }}
{{- $labels := dict "app" $app "app.kubernetes.io/name" $app "app.kubernetes.io/component" .component "app.kubernetes.io/instance" .root.Release.Name -}}
apiVersion: apps/v1
kind: Deployment
{{ include "workload" (dict "root" .root "name" .name "labels" $labels "podAnnotations" .values.podAnnotations "spec" (dict "replicas" .values.replicaCount)) }}
    spec:
      serviceAccountName: cert-manager
      {{- include "placement" .values | indent 6 }}
      containers:
        - name: cert-manager-{{ .component }}
          image: {{ include "cert-manager.image" (list .root .component) }}
          {{- include "restricted" . | nindent 10 }}
{{- end }}
