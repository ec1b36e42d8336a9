{{- with .Values.scheduler.admissionWebhook }}
{{- if .enabled }}
{{- $namespace := $.Release.Namespace }}
{{- if not $.Values.scheduler.certManager.enabled }}
{{- fail "this stand-in has no certgen hooks: it needs scheduler.certManager.enabled" }}
{{- end }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: hami-scheduler-selfsigned-issuer
  namespace: {{ $namespace }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: hami-scheduler-serving-cert
  namespace: {{ $namespace }}
spec:
  secretName: hami-scheduler-tls
  dnsNames: [hami-scheduler.{{ $namespace }}.svc]
  issuerRef: { kind: Issuer, name: hami-scheduler-selfsigned-issuer }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: hami-webhook
  annotations:
    cert-manager.io/inject-ca-from: {{ $namespace }}/hami-scheduler-serving-cert
webhooks:
  - name: vgpu.hami.io
    admissionReviewVersions: [v1beta1]
    sideEffects: None
    timeoutSeconds: 10
    failurePolicy: {{ .failurePolicy }}
    reinvocationPolicy: {{ .reinvocationPolicy }}
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    clientConfig:
      service: { name: hami-scheduler, namespace: {{ $namespace }}, path: /webhook, port: {{ $.Values.scheduler.service.httpPort }} }
    {{- if .manageNamespaceSelector }}
    {{- $exempt := list }}
    {{- with .whitelistNamespaces }}
    {{- $exempt = list (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" .) }}
    {{- end }}
    namespaceSelector:
      {{- include "hami.selector" (list .namespaceSelector $exempt) | nindent 6 }}
    {{- end }}
    objectSelector:
      {{- include "hami.selector" (list .objectSelector list) | nindent 6 }}
{{- end }}
{{- end }}
