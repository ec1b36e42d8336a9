{{- /* It idles: the stand-in agent is the Gateway's proxy. */}}
{{- if eq (include "envoyDaemonSetEnabled" .) "true" }}
{{- $labels := dict "k8s-app" "cilium-envoy" "app.kubernetes.io/name" "cilium-envoy" "app.kubernetes.io/part-of" "cilium" }}
apiVersion: apps/v1
kind: DaemonSet
{{ include "workload" (dict "root" $ "name" "cilium-envoy" "labels" $labels "spec" (pick .Values.envoy "updateStrategy")) }}
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      {{- include "placement" (pick .Values.envoy "nodeSelector" "tolerations") | indent 6 }}
      containers:
        - { name: cilium-envoy, image: {{ include "cilium.image" .Values.envoy.image | quote }} }
{{- end }}
