{{- with .Values.gatewayAPI }}
{{- $create := toString .gatewayClass.create }}
{{- $visible := $.Capabilities.APIVersions.Has "gateway.networking.k8s.io/v1/GatewayClass" }}
{{- if and .enabled (or (eq $create "true") (and (eq $create "auto") $visible)) }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: cilium
spec:
  controllerName: io.cilium/gateway-controller
{{- end }}
{{- if and .enabled .secretsNamespace.create }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .secretsNamespace.name }}
{{- end }}
{{- end }}
