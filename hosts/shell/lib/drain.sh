# shellcheck shell=bash
# A node drains itself with its kubelet's credentials, so no administrator's key reaches a worker.

DRAIN_SECONDS=600

has_joined() { [[ -f /etc/kubernetes/kubelet.conf ]]; }

as_kubelet() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --cache-dir "$RUN_DIR/cache" --request-timeout 10s "$@"; }

# Lines of: uid namespace name owner's-kind
pods_to_evict() {
  as_kubelet get pods --all-namespaces --output \
    'jsonpath={range .items[*]}{.metadata.uid} {.metadata.namespace} {.metadata.name} {.metadata.ownerReferences[0].kind}{"\n"}{end}' \
    --field-selector "spec.nodeName=$NODE_NAME,status.phase!=Succeeded,status.phase!=Failed" |
    awk '$4 != "DaemonSet" && $4 != "Node"'
}

# Only the pods of the first listing count: one that tolerates everything may be put back on a cordoned node.
evict_remaining() {
  local uid namespace name remaining=0
  pods_to_evict >"$WORK/pods-now" || return 1
  while read -r uid namespace name _; do
    grep -q "^$uid " "$WORK/pods-now" || continue
    remaining=1
    echo "$namespace/$name is still here"
    as_kubelet create --raw "/api/v1/namespaces/$namespace/pods/$name/eviction" --filename - >/dev/null <<<\
      "{\"apiVersion\":\"policy/v1\",\"kind\":\"Eviction\",\"metadata\":{\"name\":\"$name\"}}"
  done <"$WORK/pods"
  return "$remaining"
}

drain() {
  local unowned cordoned
  # An evicted pod ends only while these two run.
  start_unit containerd
  start_unit kubelet
  pods_to_evict >"$WORK/pods"
  unowned=$(awk 'NF == 3 { printf " %s/%s", $2, $3 }' "$WORK/pods")
  [[ -z $unowned ]] || fail "No controller would bring these pods back after a drain:$unowned. End them, then run again."
  cordoned=$(as_kubelet get node "$NODE_NAME" --output 'jsonpath={.spec.unschedulable}')
  if [[ $cordoned != true ]]; then
    owe uncordon
    as_kubelet cordon "$NODE_NAME"
  fi
  say "draining $NODE_NAME"
  pods_to_evict >"$WORK/pods"
  wait_for "$DRAIN_SECONDS" "the pods to leave $NODE_NAME, which stays cordoned until a run succeeds" evict_remaining
}

# The notes whose names start with "drain." hold the versions that may change only on an empty node.
drain_if_versions_change() {
  local key
  has_joined || return 0
  for key in "${!NOTES[@]}"; do
    if [[ $key == drain.* && -n $(recorded note "$key") ]] && note_changed "$key"; then
      drain
      return 0
    fi
  done
}

node_is_ready() {
  [[ $(as_kubelet get node "$NODE_NAME" --output 'jsonpath={.status.conditions[?(@.type=="Ready")].status}') == True ]]
}

uncordon() {
  wait_for 300 "$NODE_NAME to be Ready" node_is_ready
  as_kubelet uncordon "$NODE_NAME"
}
