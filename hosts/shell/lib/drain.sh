# shellcheck shell=bash
# A node drains itself with its kubelet's credentials, so no administrator's key reaches a worker.
# needs: lib/observe lib/evictions lib/record lib/services lib/turn

# What worked before the drain, and so must work again before the next node's turn; and whether the node was cordoned.
BEFORE_DRAIN=$STATE_DIR/before-drain

has_joined() { [[ -f /etc/kubernetes/kubelet.conf ]]; }

as_kubelet() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --cache-dir "$RUN_DIR/cache" --request-timeout 10s "$@"; }

own_node() { as_kubelet get node "$NODE_NAME" --output "jsonpath=$1"; }

list_pods() { pods_on_node as_kubelet "$1"; }

# Only the pods of the first listing count: one that tolerates everything may be put back on a cordoned node.
evict_remaining() {
  local uid namespace name remaining=0
  list_pods "$WORK/pods-now" || return 1
  while IFS='|' read -r uid namespace name _; do
    grep -q "^$uid|" "$WORK/pods-now" || continue
    remaining=1
    echo "$namespace/$name is still here"
    as_kubelet create --raw "/api/v1/namespaces/$namespace/pods/$name/eviction" --filename - >/dev/null <<<\
      "{\"apiVersion\":\"policy/v1\",\"kind\":\"Eviction\",\"metadata\":{\"name\":\"$name\"}}"
  done < <(evictable "$WORK/pods")
  return "$remaining"
}

offers_gpus() { [[ $(own_node '{.status.allocatable.nvidia\.com/gpu}') == [1-9]* ]]; }

cordon() {
  local cordoned
  cordoned=$(own_node '{.spec.unschedulable}') || return 1
  if [[ ! -f $BEFORE_DRAIN ]]; then
    {
      awk -F '|' '$4 == "DaemonSet" && $5 == "True" { print $1 }' "$WORK/pods"
      if offers_gpus; then echo '#gpus'; fi
      if [[ $cordoned == true ]] && ! is_owed uncordon; then echo '#cordoned'; fi
    } >"$BEFORE_DRAIN" || return 1
  fi
  owe uncordon
  as_kubelet cordon "$NODE_NAME"
}

# An evicted pod ends only while these two run.
start_node_services() {
  start_unit containerd
  start_unit kubelet
}

evict_pods() {
  say "draining $NODE_NAME"
  refuse_pods_that_must_stay as_kubelet
  wait_for "$DRAIN_SECONDS" "the pods to leave $NODE_NAME, which stays cordoned until a run succeeds" evict_remaining
}

drain() {
  start_node_services
  refuse_during_maintenance as_kubelet
  refuse_pods_that_must_stay as_kubelet
  wait_for 60 "the node to be cordoned" cordon
  evict_pods
}

version_changes() { [[ -n $(recorded note "$1") ]] && note_changed "$1"; }

# The notes whose names start with "drain." hold the versions that may change only on an empty node.
# The plan asks for it too where a setting needs that; but no pod can leave a kubelet which that setting has stopped.
drain_if_due() {
  local key
  has_joined || return 0
  for key in "${!NOTES[@]}"; do
    if [[ $key == drain.* ]] && version_changes "$key"; then
      drain
      return 0
    fi
  done
  if is_granted drain && kubelet_healthy; then drain; fi
}

keep_held_versions() {
  local key
  HELD_NOTES=()
  $HOLD && has_joined || return 0
  for key in "${!NOTES[@]}"; do
    if [[ $key == drain.* ]] && version_changes "$key"; then
      NOTES["$key"]=$(recorded note "$key")
      HELD_NOTES+=("$key")
    fi
  done
}

# node_works KUBELET-VERSION: Ready alone may be the old kubelet's last word.
node_works() {
  local seen
  seen=$(own_node '{.status.conditions[?(@.type=="Ready")].status} {.status.nodeInfo.kubeletVersion}') || return 1
  echo "Ready and version: $seen"
  [[ $seen == "True $1"* ]] && list_pods "$WORK/pods-now" || return 1
  [[ -s $BEFORE_DRAIN ]] || return 0
  ! grep -Ff "$BEFORE_DRAIN" "$WORK/pods-now" | awk -F '|' '$5 != "True" { print $2 "/" $3 " is not ready" }' | grep . || return 1
  ! grep -qx '#gpus' "$BEFORE_DRAIN" || offers_gpus
}

# uncordon KUBELET-VERSION
uncordon() {
  wait_for 300 "$NODE_NAME to work as before the drain" node_works "$1"
  grep -qsx '#cordoned' "$BEFORE_DRAIN" || wait_for 60 "the node to be uncordoned" as_kubelet uncordon "$NODE_NAME"
  rm -f "$BEFORE_DRAIN"
}
