{{ include "cert-manager.deployment" (dict "root" $ "name" "cert-manager-webhook" "component" "webhook" "values" .Values.webhook) }}
          command: [stand-in, cert-manager-webhook]
          env:
            - {{ include "env.namespace" . }}
            - { name: SERVICE_NAME, value: cert-manager-webhook }
          {{- include "probe" (dict "port" 8081) | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  name: cert-manager-webhook
  namespace: {{ .Release.Namespace }}
spec:
  selector: { app.kubernetes.io/component: webhook, app.kubernetes.io/instance: {{ .Release.Name }} }
  ports: [{ name: https, port: 443, targetPort: 10250 }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: cert-manager-webhook
  annotations:
    cert-manager.io/inject-ca-from-secret: {{ .Release.Namespace }}/cert-manager-webhook-ca
webhooks:
  - name: webhook.cert-manager.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    rules:
      - { apiGroups: [cert-manager.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: ["*/*"] }
    clientConfig:
      service: { name: cert-manager-webhook, namespace: {{ .Release.Namespace }}, path: /validate }
