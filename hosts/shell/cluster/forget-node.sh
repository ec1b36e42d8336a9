# shellcheck shell=bash
# On a control plane: deletes the Node of a host that has been reset.
# needs: lib/api lib/grant

main() {
  claim_grant leave || return 0
  wait_for 60 "the Node to be deleted" kube delete node "$NODE_NAME" --ignore-not-found
  wait_for 120 "the API to answer at the VIP" vip_ready
}
