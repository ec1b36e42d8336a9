{{- define "cilium.config" -}}
routing-mode: {{ .Values.routingMode | default "tunnel" | quote }}
auto-direct-node-routes: {{ .Values.autoDirectNodeRoutes | quote }}
ipv4-native-routing-cidr: {{ .Values.ipv4NativeRoutingCIDR | quote }}
kube-proxy-replacement: {{ .Values.kubeProxyReplacement | quote }}
cni-exclusive: {{ .Values.cni.exclusive | quote }}
enable-gateway-api: {{ .Values.gatewayAPI.enabled | quote }}
enable-l2-announcements: {{ .Values.l2announcements.enabled | quote }}
l2-announcements-lease-duration: {{ .Values.l2announcements.leaseDuration | quote }}
l2-announcements-renew-deadline: {{ .Values.l2announcements.leaseRenewDeadline | quote }}
l2-announcements-retry-period: {{ .Values.l2announcements.leaseRetryPeriod | quote }}
{{- end }}

{{/* (list $ ROLL_OUT POD_ANNOTATIONS): a changed configuration restarts pods only on request. */}}
{{- define "cilium.podAnnotations" -}}
{{- $annotations := deepCopy (index . 2 | default dict) }}
{{- if index . 1 }}
{{- $_ := set $annotations "cilium.io/cilium-configmap-checksum" (include "cilium.config" (first .) | sha256sum) }}
{{- end }}
{{- toJson $annotations }}
{{- end }}

{{/* Without k8sServiceHost, a pod looks for the API at a Service address that nothing serves yet. */}}
{{- define "cilium.env" -}}
- { name: K8S_NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
- { name: CILIUM_K8S_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
{{- if .Values.k8sServiceHost }}
- { name: KUBERNETES_SERVICE_HOST, value: {{ .Values.k8sServiceHost | quote }} }
- { name: KUBERNETES_SERVICE_PORT, value: {{ .Values.k8sServicePort | quote }} }
{{- end }}
{{- end }}

{{- define "cilium.certgen" -}}
template:
  metadata:
    labels: { k8s-app: hubble-generate-certs }
  spec:
    restartPolicy: OnFailure
    {{- include "placement" .Values.certgen | indent 4 }}
    containers:
      - name: certgen
        image: {{ .Values.certgen.image.repository }}:{{ .Values.certgen.image.tag }}
        command: ["true"]
{{- end }}
