# shellcheck shell=bash
# Saves etcd and the PKI before an upgrade or a change to the control plane.
# needs: recovery/snapshot

main() {
  intent_is snapshot || return 0
  take_snapshot before-change
}
