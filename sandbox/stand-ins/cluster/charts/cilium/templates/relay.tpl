{{- $hubble := .Values.hubble }}
{{- if and $hubble.enabled $hubble.relay.enabled }}
{{- $labels := dict "k8s-app" "hubble-relay" "app.kubernetes.io/name" "hubble-relay" "app.kubernetes.io/part-of" "cilium" }}
{{- $image := include "cilium.image" $hubble.relay.image }}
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
