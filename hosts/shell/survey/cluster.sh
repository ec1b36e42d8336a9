# shellcheck shell=bash
# The survey of a preview: the installation and, on a control plane, the cluster too. It changes nothing.
# needs: survey/installation lib/api lib/encryption lib/etcd lib/static-pods

# ask LABEL KUBECTL-ARGUMENT...: a question that fails says nothing, and so does not pass for an empty answer.
ask() { in_background answer "$@"; }

answer() {
  local output
  output=$(kube "${@:2}" 2>/dev/null) && printf '%s\t%s\n' "$1" "$(base64 -w 0 <<<"$output")"
}

# A record's description and chart come before its values and manifests, so its start is enough.
survey_chart_versions() {
  local records namespace name start version description
  records=$(kube get secrets --all-namespaces --selector owner=helm,status=deployed --output \
    'go-template={{range .items}}{{.metadata.namespace}} {{.metadata.labels.name}} {{printf "%.32000s" .data.release}}{{"\n"}}{{end}}' 2>/dev/null) || return 1
  while read -r namespace name start; do
    start=$({ base64 -d <<<"$start" | base64 -d | gzip -d | grep -aoE '"(version|description)":"[^"]+"'; } 2>/dev/null) || true
    version=$(awk -F '"' '$2 == "version" { print $4; exit }' <<<"$start")
    description=$(awk -F '"' '$2 == "description" { print $4; exit }' <<<"$start")
    if [[ -n $version ]]; then fact chart "$namespace/$name" "$version" "$description"; fi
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
    'jsonpath={range .items[*]}{.spec.csi.driver}|{.spec.claimRef.namespace}/{.spec.claimRef.name}{"\n"}{end}'
  ask nvidiaPlugin get daemonsets --all-namespaces --field-selector "metadata.name=$NVIDIA_PLUGIN_DAEMONSET" --output name
  survey_chart_versions
}

# served CRDS RESOURCE...: those that are built in or have their CRD, with commas between them.
served() {
  local resource found=""
  for resource in "${@:2}"; do
    if [[ $resource != *.* || $'\n'$1 == *$'\n'"$resource "* ]]; then found+=,$resource; fi
  done
  echo "${found#,}"
}

# survey_objects CRDS. A table holds no object's content, so it stays small.
survey_objects() {
  local kinds named='jsonpath={range .items[*]}{.metadata.namespace}|{.metadata.name}|'
  ask objects get "$(served "$1" "${OBJECT_RESOURCES[@]}")" --all-namespaces --no-headers --show-kind --show-labels
  ask workloads get deployments,daemonsets,statefulsets --all-namespaces --output \
    'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {.metadata.annotations.meta\.helm\.sh/release-namespace}/{.metadata.annotations.meta\.helm\.sh/release-name}{"\n"}{end}'
  ask settings --namespace kube-system get secret "$SETTINGS_SECRET" --ignore-not-found --output 'jsonpath={.data.settings}'
  kinds=$(served "$1" {httproutes,grpcroutes,listenersets}.gateway.networking.k8s.io)
  [[ -z $kinds ]] || ask gatewayRoutes get "$kinds" --all-namespaces --output \
    "$named"'{.spec.parentRefs[*].name}{.spec.parentRef.name}|{.spec.hostnames[*]}{.spec.listeners[*].hostname}{"\n"}{end}'
  kinds=$(served "$1" certificates.cert-manager.io)
  [[ -z $kinds ]] || ask certificates get "$kinds" --all-namespaces --output "$named"'{.spec.issuerRef.name}|{.spec.dnsNames[*]}{"\n"}{end}'
  # It fails for an aggregated API that is down, and lists the rest.
  kube api-resources --no-headers 2>/dev/null | awk '{ print $(NF - 2), $NF }' | facts api
}

api_comes_up() {
  local deadline=$((SECONDS + API_SECONDS))
  until api_ready >/dev/null 2>&1; do
    ((SECONDS < deadline)) && systemctl is-active --quiet kubelet || return 1
    sleep 1
  done
}

# No key is read from a Secret: only labels, certificates and the last run's settings.
describe_cluster() {
  # The API has just said that it is ready, so a slow answer is worth the wait.
  # shellcheck disable=SC2034 # kube reads it
  local crds members KUBE_TIMEOUT=90s
  # Before the questions, which would crowd it out on a slow machine.
  members=$(etcd_members 2>/dev/null) || return 1
  ask nodes get --raw /api/v1/nodes
  ask vipHolder --namespace kube-system get lease plndr-cp-lock --ignore-not-found --output 'jsonpath={.spec.holderIdentity}'
  ask coredns --namespace kube-system get configmap coredns --ignore-not-found --output 'jsonpath={.data.Corefile}'
  ask helm get secrets --all-namespaces --selector owner=helm --output \
    'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.labels.name} {.metadata.labels.version} {.metadata.labels.status}{"\n"}{end}'
  ask pods get pods --all-namespaces --field-selector status.phase!=Succeeded,status.phase!=Failed --output "$POD_ROWS"
  ask caSecret --namespace "$CA_NAMESPACE" get secret "$CA_SECRET" --ignore-not-found --output \
    'jsonpath={.metadata.name}|{.metadata.labels.app\.kubernetes\.io/managed-by}|{.data.ca\.crt}'
  survey_layers && crds=$(kube get crds --no-headers 2>/dev/null) || return 1
  awk 'NF { print $1 }' <<<"$crds" | facts crd
  survey_objects "$crds"
  if [[ $crds == *clusterissuers.cert-manager.io* ]]; then
    ask issuer get clusterissuer "$CA_ISSUER" --ignore-not-found --output 'jsonpath={.metadata.name}|{.spec.ca.secretName}'
  fi
  printf %s "$members" | facts etcd
}

survey_cluster() {
  api_comes_up || return 0
  ask version get --raw /version
  if $DESCRIBE_CLUSTER; then
    if describe_cluster && collect_background; then fact cluster complete; fi
  elif etcdctl member list &>/dev/null && collect_background; then
    fact cluster reachable
  fi
}

# Only a digest of the key leaves the host.
survey_control_plane() {
  component_versions | facts component
  if [[ ! -f $ENCRYPTION ]]; then
    ! grep -qse --encryption-provider-config "$MANIFESTS/kube-apiserver.yaml" || fact encryption missing
  elif grep -q 'secret:' "$ENCRYPTION"; then
    fact encryption "$(digest_of <"$ENCRYPTION")"
  fi
}

survey() {
  local membership
  shopt -s nullglob
  await_running_step "$BUSY_SECONDS"
  survey_records
  survey_attachments
  membership=$(survey_membership)
  echo "$membership"
  grep -qx $'membership\tmember' <<<"$membership" || return 0
  survey_certificates
  survey_settings
  [[ -f $ADMIN_CONF ]] || return 0
  survey_control_plane
  survey_cluster
}
