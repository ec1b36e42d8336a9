{{- with .Values.startupapicheck }}
{{- if .enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  name: cert-manager-startupapicheck
  namespace: {{ $.Release.Namespace }}
  annotations:
    helm.sh/hook: post-install
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: {{ .backoffLimit }}
  template:
    spec:
      restartPolicy: OnFailure
      serviceAccountName: cert-manager
      {{- include "placement" . | indent 6 }}
      containers:
        - name: cert-manager-startupapicheck
          image: {{ include "cert-manager.image" (list $ "startupapicheck") }}
          command: [stand-in, cert-manager-api-check]
          env:
            - {{ include "env.namespace" . }}
            - { name: TIMEOUT, value: {{ .timeout | quote }} }
          {{- include "restricted" . | nindent 10 }}
{{- end }}
{{- end }}
