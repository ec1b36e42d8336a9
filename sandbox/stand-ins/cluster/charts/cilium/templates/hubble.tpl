{{- $hubble := .Values.hubble }}
{{- if $hubble.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: hubble-peer
  namespace: {{ .Release.Namespace }}
spec:
  selector: { k8s-app: cilium }
  ports: [{ name: peer-service, port: 443, targetPort: 4244 }]
{{- if $hubble.relay.enabled }}
---
{{- $labels := dict "k8s-app" "hubble-relay" "app.kubernetes.io/name" "hubble-relay" "app.kubernetes.io/part-of" "cilium" }}
{{- $image := printf "%s:%s" $hubble.relay.image.repository $hubble.relay.image.tag }}
apiVersion: apps/v1
kind: Deployment
{{ include "workload" (dict "root" $ "name" "hubble-relay" "labels" $labels "spec" (pick $hubble.relay "replicas")) }}
    spec:
      {{- include "placement" $hubble.relay | indent 6 }}
      # The real relay is not ready until the cluster's DNS finds its peers.
      initContainers:
        - name: find-peers
          image: {{ $image }}
          command: [wait-for, nslookup, -type=a, hubble-peer.{{ .Release.Namespace }}.svc.{{ $hubble.peerService.clusterDomain }}.]
      containers:
        - { name: hubble-relay, image: {{ $image | quote }} }
{{- end }}
{{- if eq $hubble.tls.auto.method "cronJob" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: hubble-generate-certs-{{ include "cilium.certgen" . | sha256sum | trunc 10 }}
  namespace: {{ .Release.Namespace }}
spec:
  {{- include "cilium.certgen" . | nindent 2 }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hubble-generate-certs
  namespace: {{ .Release.Namespace }}
spec:
  schedule: {{ $hubble.tls.auto.schedule | quote }}
  jobTemplate:
    spec:
      {{- include "cilium.certgen" . | nindent 6 }}
{{- end }}
{{- end }}
