# shellcheck shell=bash
# Reports our records and how the things in them look now; on a control plane, the cluster too. It changes nothing.
# needs: lib/observe lib/api lib/encryption lib/etcd lib/standing lib/static-pods cluster/survey-layers os/security
# needs: os/swap os/sysctl-overrides recovery/certificates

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

declare -A FILES_NOW=() STAMPS=()

# What observe_file would say of each recorded file, from two programs in all.
observe_recorded_files() {
  local type kind key value files=()
  local -A modes=()
  while IFS=$'\t' read -r type kind key _; do
    if [[ $type == item && $kind == file && -f $key ]]; then files+=("$key"); fi
  done < <(cat /dev/null "$STATE_DIR"/records/*)
  ((${#files[@]})) || return 0
  while read -r value key; do modes[$key]=$value; done < <(stat -c '%a:%u %n' "${files[@]}")
  while read -r value key; do FILES_NOW[$key]=${modes[$key]:-}:$value; done < <(sha256sum "${files[@]}")
}

# item_now KIND KEY VALUE-AS-LEFT: sets NOW.
item_now() {
  if [[ $1 == file && -n ${FILES_NOW[$2]:-} ]]; then
    NOW=${FILES_NOW[$2]}
  elif [[ $1 == program && -n ${STAMPS[$2]:-} && $(stamp_of "$2") == "${STAMPS[$2]}" ]]; then
    NOW=$3
  else
    NOW=$(observe "$1" "$2")
  fi
}

survey_records() {
  local record owed type kind key value action
  if [[ -d $STATE_DIR ]]; then fact prepared yes; fi
  observe_recorded_files
  for record in "$STATE_DIR"/records/*; do
    STAMPS=()
    while IFS=$'\t' read -r type kind key value action; do
      case $type in
        stamp) STAMPS[${kind:--}]=$key ;;
        item)
          item_now "$kind" "${key:--}" "$value"
          fact record "${record##*/}" item "$kind" "$key" "$value" "$action" "$NOW"
          ;;
        *) fact record "${record##*/}" "$type" "$kind" "$key" ;;
      esac
    done <"$record"
  done
  for owed in "$STATE_DIR"/owed/*; do fact owed "${owed##*/}"; done
}

survey_attachments() {
  local attachments=("$STATE_DIR"/attachments/*)
  ((${#attachments[@]} == 0)) || sha256sum "${attachments[@]}" | sed -E 's|^(\w+) .*/|attachment\t\1\t|'
}

QUESTIONS=()

# ask LABEL KUBECTL-ARGUMENT...: in the background, with a pipe of its own so that long lines never mix.
ask() {
  local pipe answer
  exec {pipe}< <(answer=$(kube "${@:2}" 2>/dev/null) && fact "$1" "$(base64 -w 0 <<<"$answer")")
  QUESTIONS+=("$pipe")
}

# Prints the answers. A question that failed must not pass for an empty answer.
all_answered() {
  local pipe answer status=0
  for pipe in "${QUESTIONS[@]}"; do
    answer=$(cat <&"$pipe")
    if [[ -n $answer ]]; then echo "$answer"; else status=1; fi
  done
  QUESTIONS=()
  return "$status"
}

api_comes_up() {
  local deadline=$((SECONDS + API_SECONDS))
  until api_ready >/dev/null 2>&1; do
    ((SECONDS < deadline)) && systemctl is-active --quiet kubelet || return 1
    sleep 1
  done
}

# No Secret's key is read, only labels and certificates.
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
  ask pods get pods --all-namespaces --field-selector status.phase!=Succeeded,status.phase!=Failed --output \
    'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name}|{.spec.nodeName}|{.metadata.ownerReferences[0].kind}|{.spec.containers[*].resources.limits}{.spec.initContainers[*].resources.limits}|{.spec.schedulerName}|{.spec.containers[*].resources.requests.memory}{"\n"}{end}'
  ask caSecret --namespace "$CA_NAMESPACE" get secret "$CA_SECRET" --ignore-not-found --output \
    'jsonpath={.metadata.name}|{.metadata.labels.app\.kubernetes\.io/managed-by}|{.data.ca\.crt}'
  survey_layers && crds=$(kube get crds --no-headers 2>/dev/null) || return 1
  cut -d ' ' -f 1 <<<"$crds" | each_line_as crd
  if [[ $crds == *clusterissuers.cert-manager.io* ]]; then
    ask issuer get clusterissuer "$CA_ISSUER" --ignore-not-found --output 'jsonpath={.metadata.name}|{.spec.ca.secretName}'
  fi
  each_line_as etcd <<<"$members"
}

survey_cluster() {
  api_comes_up || return 0
  ask version get --raw /version
  if $DESCRIBE_CLUSTER; then
    if describe_cluster && all_answered; then fact cluster complete; fi
  elif etcdctl member list &>/dev/null && all_answered; then
    fact cluster reachable
  fi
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
