# shellcheck shell=bash
# On a control plane: empties a node that is marked absent, and takes it or a lost one out of etcd.
# needs: lib/api lib/etcd lib/evictions lib/grant lib/turn recovery/snapshot

drain_node() {
  local cordoned
  refuse_during_maintenance kube
  cordoned=$(kube get node "$NODE_NAME" --output 'jsonpath={.spec.unschedulable}')
  # Marked as ours, so that it is lifted should the node stay after all.
  [[ $cordoned == true ]] || kube annotate node "$NODE_NAME" --overwrite gpuplane.io/leaving=cordoned
  kube cordon "$NODE_NAME"
  refuse_pods_that_must_stay kube
  say "draining $NODE_NAME"
  KUBE_TIMEOUT=0 kube drain "$NODE_NAME" --force --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout 120 --timeout "${DRAIN_SECONDS}s" ||
    fail "$NODE_NAME could not be drained within $DRAIN_SECONDS s. It stays a member, cordoned until it leaves or is present again."
}

main() {
  local ready
  claim_grant leave || return 0
  ready=$(kube get node "$NODE_NAME" --ignore-not-found --output 'jsonpath=listed {.status.conditions[?(@.type=="Ready")].status}')
  [[ $STATE != lost || $ready != *True ]] || fail "$NODE_NAME is marked lost, but has come back. Nothing was removed."
  wait_for 60 "the API to end any maintenance of $NODE_NAME" release_turn_of "maintain:$NODE_NAME:*"
  if [[ $STATE != lost && -n $ready ]]; then drain_node; fi
  [[ $ROLE == control-plane ]] || return 0
  take_snapshot before-removal
  remove_etcd_member_at "$NODE_ADDRESS"
}
