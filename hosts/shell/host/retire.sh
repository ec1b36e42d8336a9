# shellcheck shell=bash
# Resets a host that the stack file marks absent, once the cluster has let it go.

main() {
  [[ $REVISION == leave-* && $(standing) != blank ]] || return 0
  # The reset removes these, so a second run finds none, whatever the host has been used for since.
  [[ -f $STATE_DIR/records/membership || -f $ATTEMPT ]] || return 0
  reset_host
}
