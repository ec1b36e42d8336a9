{{- include "feature-discovery" . }}
