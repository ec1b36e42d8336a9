# shellcheck shell=bash
# Saves etcd and the PKI before an upgrade or a change to the control plane.
# needs: lib/grant recovery/snapshot

main() {
  intent_is snapshot || return 0
  take_snapshot before-change
  # For the control planes' steps. A full etcd takes no write, and each then saves it again.
  use_grant || true
}
