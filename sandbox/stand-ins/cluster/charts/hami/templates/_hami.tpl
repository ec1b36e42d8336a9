{{/* (list IMAGE DEFAULT_TAG) */}}
{{- define "hami.image" -}}
{{- $image := first . }}
{{- $image.registry }}/{{ $image.repository }}:{{ $image.tag | default (last .) }}
{{- end }}

{{/* (list $ COMPONENT) */}}
{{- define "hami.labels" -}}
{{- dict "app.kubernetes.io/name" "hami" "app.kubernetes.io/instance" (first .).Release.Name "app.kubernetes.io/component" (last .) | toJson }}
{{- end }}

{{/* (list SELECTOR MORE_EXPRESSIONS): whatever is labelled hami.io/webhook=ignore is always exempt. */}}
{{- define "hami.selector" -}}
{{- $own := list (dict "key" "hami.io/webhook" "operator" "NotIn" "values" (list "ignore")) -}}
matchExpressions: {{ concat $own (last .) ((first .).matchExpressions | default list) | toJson }}
{{- with (first .).matchLabels }}
matchLabels: {{ toJson . }}
{{- end }}
{{- end }}
