# shellcheck shell=bash
# The layers' part of a control plane's survey.
# needs: lib/api

# A record's chart comes before its values and manifests, so its start is enough. Only the version leaves the host.
survey_chart_versions() {
  local records namespace name start version
  records=$(kube get secrets --all-namespaces --selector owner=helm,status=deployed --output \
    'go-template={{range .items}}{{.metadata.namespace}} {{.metadata.labels.name}} {{printf "%.32000s" .data.release}}{{"\n"}}{{end}}' 2>/dev/null) || return 1
  while read -r namespace name start; do
    version=$({ base64 -d <<<"$start" | base64 -d | gzip -d | grep -aoE '"version":"[^"]+"' | head -n 1; } 2>/dev/null) || true
    if [[ -n $version ]]; then fact chart "$namespace/$name" "$(cut -d '"' -f 4 <<<"$version")"; fi
  done <<<"$records"
}

survey_layers() {
  ask gatewayApi get crd gateways.gateway.networking.k8s.io --ignore-not-found --output \
    'jsonpath={.metadata.annotations.gateway\.networking\.k8s\.io/bundle-version}'
  ask roots --namespace "$CA_NAMESPACE" get secret "$CA_SECRET" --ignore-not-found --output \
    'jsonpath={.metadata.annotations.gpuplane\.io/roots}'
  ask issued get secrets --all-namespaces --field-selector type=kubernetes.io/tls --output \
    'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name}|{.metadata.annotations.cert-manager\.io/issuer-name}|{.data.ca\.crt}{"\n"}{end}'
  ask volumes get persistentvolumes --output \
    'jsonpath={range .items[*]}{.metadata.name}|{.spec.persistentVolumeReclaimPolicy}|{.spec.csi.driver}|{.spec.claimRef.namespace}/{.spec.claimRef.name}|{.spec.csi.volumeHandle}{"\n"}{end}'
  ask nvidiaPlugin get daemonsets --all-namespaces --field-selector "metadata.name=$NVIDIA_PLUGIN_DAEMONSET" --output name
  survey_chart_versions
}
