# shellcheck shell=bash
# On a control plane: deletes the Node of a host that has been reset.

main() {
  claim_grant leave || return 0
  wait_for 60 "the Node to be deleted" kube delete node "$NODE_NAME" --ignore-not-found
  wait_for 120 "the API to answer at its shared address" shared_address_ready
}
