# shellcheck shell=bash
# Resets a host that the stack file marks absent, once the cluster has let it go.

main() {
  [[ $REVISION == leave-* && $(standing) != blank ]] || return 0
  reset_host
}
