# shellcheck shell=bash
# Saves etcd and the PKI before anything of the cluster is taken over.
# needs: recovery/snapshot

main() {
  intent_is adopt || return 0
  # Each try takes one, and the first must outlast them.
  take_snapshot before-adoption 1000
}
