# shellcheck shell=bash
# Hands the administrator's kubeconfig to the program. It is printed last, because a failed step's output is shown.

main() {
  begin_record
  wait_for 120 "the API to answer at its shared address" shared_address_ready
  track watched "$ADMIN_CONF"
  write_record
  result <"$ADMIN_CONF"
}
