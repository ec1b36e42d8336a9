{{- include "account" (dict "root" $ "name" "cert-manager") }}
---
# As in the real chart, a change here restarts nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cert-manager
  namespace: {{ .Release.Namespace }}
data:
  config.json: {{ toJson .Values.config | quote }}
---
{{ include "cert-manager.deployment" (dict "root" $ "name" "cert-manager" "component" "controller" "values" .Values) }}
          command: [stand-in, cert-manager]
          env:
            - { name: CLUSTER_RESOURCE_NAMESPACE, value: {{ .Values.clusterResourceNamespace | default .Release.Namespace | quote }} }
            - { name: ENABLE_CERTIFICATE_OWNER_REF, value: {{ .Values.enableCertificateOwnerRef | quote }} }
          {{- include "probe" (dict "port" 8081) | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/cert-manager }
      volumes:
        - { name: config, configMap: { name: cert-manager } }
{{- if .Values.cainjector.enabled }}
---
# A placeholder: the controller does the injecting.
{{ include "cert-manager.deployment" (dict "root" $ "name" "cert-manager-cainjector" "component" "cainjector" "values" .Values.cainjector) }}
{{- end }}
