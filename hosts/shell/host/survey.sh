# shellcheck shell=bash
# Reports our records and how the things in them look now; on a control plane, the cluster too. It changes nothing.

fact() {
  local IFS=$'\t'
  printf '%s\n' "$*"
}

# each_line_as LABEL: turns every line of input into a fact.
each_line_as() { awk -v label="$1" 'NF { print label "\t" $0 }'; }

# A step outlives a dropped connection. What it is half-way through is not yet a fact.
await_running_step() {
  [[ -e /run/gpuplane/host.lock ]] || return 0
  flock --shared --wait "$BUSY_SECONDS" /run/gpuplane/host.lock true || fact busy yes
}

survey_records() {
  local record owed type kind key value action
  if [[ -d $STATE_DIR ]]; then fact prepared yes; fi
  for record in "$STATE_DIR"/records/*; do
    while IFS=$'\t' read -r type kind key value action; do
      if [[ $type == item ]]; then
        fact record "${record##*/}" item "$kind" "$key" "$value" "$action" "$(observe "$kind" "$key")"
      else
        fact record "${record##*/}" "$type" "$kind" "$key"
      fi
    done <"$record"
  done
  for owed in "$STATE_DIR"/owed/*; do fact owed "${owed##*/}"; done
}

survey_attachments() {
  local attachments=("$STATE_DIR"/attachments/*)
  ((${#attachments[@]} == 0)) || sha256sum "${attachments[@]}" | sed -E 's|^(\w+) .*/|attachment\t\1\t|'
}

# ask LABEL KUBECTL-ARGUMENT...: a question that fails must not pass for an empty answer.
ask() {
  local answer
  answer=$(KUBE_TIMEOUT=15s kube "${@:2}" 2>/dev/null) && fact "$1" "$(base64 -w 0 <<<"$answer")"
}

api_comes_up() {
  local deadline=$((SECONDS + API_SECONDS))
  until api_ready >/dev/null 2>&1; do
    ((SECONDS < deadline)) && systemctl is-active --quiet kubelet || return 1
    sleep 1
  done
}

# No Secret's key is read, only labels and certificates.
survey_cluster() {
  local crds members
  api_comes_up && ask version get --raw /version || return 0
  if ! $DESCRIBE_CLUSTER; then
    if etcdctl member list &>/dev/null; then fact cluster reachable; fi
    return 0
  fi
  ask nodes get --raw /api/v1/nodes &&
    ask vipHolder --namespace kube-system get lease plndr-cp-lock --ignore-not-found --output 'jsonpath={.spec.holderIdentity}' &&
    ask coredns --namespace kube-system get configmap coredns --ignore-not-found --output 'jsonpath={.data.Corefile}' &&
    ask helm get secrets --all-namespaces --selector owner=helm --output \
      'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.labels.name} {.metadata.labels.version} {.metadata.labels.status}{"\n"}{end}' &&
    ask pods get pods --all-namespaces --field-selector status.phase!=Succeeded,status.phase!=Failed --output \
      'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name}|{.spec.nodeName}|{.metadata.ownerReferences[0].kind}|{.spec.containers[*].resources.limits}{.spec.initContainers[*].resources.limits}{"\n"}{end}' &&
    ask caSecret --namespace "$CA_NAMESPACE" get secret "$CA_SECRET" --ignore-not-found --output \
      'jsonpath={.metadata.name}|{.metadata.labels.app\.kubernetes\.io/managed-by}|{.data.ca\.crt}' &&
    crds=$(kube get crds --no-headers 2>/dev/null) || return 0
  cut -d ' ' -f 1 <<<"$crds" | each_line_as crd
  if [[ $crds == *clusterissuers.cert-manager.io* ]]; then
    ask issuer get clusterissuer "$CA_ISSUER" --ignore-not-found --output 'jsonpath={.metadata.name}|{.spec.ca.secretName}' || return 0
  fi
  members=$(etcd_members 2>/dev/null) || return 0
  each_line_as etcd <<<"$members"
  survey_layers || return 0
  fact cluster complete
}

# Only a digest of the key leaves the host.
survey_control_plane() {
  component_versions | each_line_as component
  if [[ ! -f $ENCRYPTION ]]; then
    ! grep -qse --encryption-provider-config "$MANIFESTS/kube-apiserver.yaml" || fact encryption missing
  elif grep -q 'secret:' "$ENCRYPTION"; then
    fact encryption "$(digest_of <"$ENCRYPTION")"
  fi
}

survey() {
  local standing
  shopt -s nullglob
  await_running_step
  survey_records
  survey_attachments
  standing=$(standing)
  fact standing "$standing"
  if attempt_is_ours; then fact attempt yes; fi
  kubernetes_traces | each_line_as trace
  if [[ -f $CLUSTER_CA ]]; then fact ca "$(digest_of <"$CLUSTER_CA")"; fi
  if [[ -f $STATE_DIR/cleaning ]]; then fact cleaning yes; fi
  if [[ -f $STATE_DIR/restore/under-way ]]; then fact restoring yes; fi
  [[ $standing == member ]] || return 0
  certificate_expiries | awk -v now="$(date +%s)" '{ print "certificate\t" $1 "\t" $2 - now }'
  [[ -f $ADMIN_CONF ]] || return 0
  survey_control_plane
  survey_cluster
}
