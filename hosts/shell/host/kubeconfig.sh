# shellcheck shell=bash
# Hands the administrator's kubeconfig to the program. It is printed last, because a failed step's output is shown.
# needs: lib/api lib/record

# The Kubernetes provider asks for it once, and gives up on the cluster for the whole run. The first answer is slow to make.
schema_is_served() { kubectl --kubeconfig "$ADMIN_CONF" --request-timeout 70s get --raw /openapi/v2 >/dev/null; }

main() {
  begin_record
  wait_for 120 "the API to answer at the VIP" vip_ready
  wait_for 240 "the API to serve its schema" schema_is_served
  track watched "$ADMIN_CONF"
  write_record
  result <"$ADMIN_CONF"
}
