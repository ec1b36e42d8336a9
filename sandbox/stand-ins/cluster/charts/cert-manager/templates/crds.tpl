{{- if .Values.crds.enabled }}
{{- range $path, $_ := .Files.Glob "files/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $annotations := ternary (dict "helm.sh/resource-policy" "keep") (dict) $.Values.crds.keep }}
---
{{ toYaml (set $crd "metadata" (dict "name" $crd.metadata.name "annotations" $annotations)) }}
{{- end }}
{{- end }}
