# shellcheck shell=bash
# Cleans a host that the stack file marks absent, once the cluster has let it go.
# needs: lib/reset

main() {
  # A second run finds no such proof, whatever the host has been used for since.
  if intent_is leave && was_joined_by_us; then clean_host; fi
}
