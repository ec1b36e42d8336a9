# shellcheck shell=bash
# On a control plane: empties a node that is marked absent, and takes it or a lost one out of etcd.
# needs: lib/api lib/etcd lib/grant recovery/snapshot

drain_node() {
  local pods
  kube cordon "$NODE_NAME"
  pods=$(kube get pods --all-namespaces --field-selector "spec.nodeName=$NODE_NAME,status.phase!=Succeeded,status.phase!=Failed" --output \
    'jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name}|{.metadata.ownerReferences[0].kind}|{.spec.containers[*].resources.limits}{.spec.initContainers[*].resources.limits}{"\n"}{end}' |
    GPU_LIMIT=$GPU_LIMIT awk -F '|' '$2 != "DaemonSet" && $3 ~ ENVIRON["GPU_LIMIT"] { printf " %s", $1 }')
  [[ -z $pods ]] || $DRAIN_GPU_JOBS || fail "These pods hold GPUs on $NODE_NAME, which stays cordoned:$pods. Let them finish, or set cluster.drainGpuJobs."
  say "draining $NODE_NAME"
  KUBE_TIMEOUT=0 kube drain "$NODE_NAME" --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout 120 --timeout "${DRAIN_SECONDS}s" ||
    fail "$NODE_NAME could not be drained within $DRAIN_SECONDS s. It stays a member, and cordoned."
}

main() {
  local ready
  claim_grant leave || return 0
  ready=$(kube get node "$NODE_NAME" --ignore-not-found --output 'jsonpath=listed {.status.conditions[?(@.type=="Ready")].status}')
  if [[ $STATE == lost ]]; then
    [[ $ready != *True ]] || fail "$NODE_NAME is marked lost, but has come back. Nothing was removed."
  elif [[ -n $ready ]]; then
    drain_node
  fi
  [[ $ROLE == control-plane ]] || return 0
  take_snapshot before-removal
  remove_etcd_member_at "$NODE_ADDRESS"
}
