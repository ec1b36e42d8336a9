# shellcheck shell=bash
# On a control plane: empties a node that is marked absent and takes it out of etcd.

main() {
  local node
  claim_grant leave || return 0
  node=$(kube get node "$NODE_NAME" --ignore-not-found --output name)
  if [[ -n $node ]]; then
    say "draining $NODE_NAME"
    KUBE_TIMEOUT=0 kube drain "$NODE_NAME" --ignore-daemonsets --delete-emptydir-data --skip-wait-for-delete-timeout 120 --timeout 600s
  fi
  if [[ $ROLE == control-plane ]]; then remove_etcd_member_at "$NODE_ADDRESS"; fi
}
