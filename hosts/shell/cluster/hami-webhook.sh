# shellcheck shell=bash
# In a mixed cluster, keeps the webhook that Helm has just applied from the pods for whole nodes.
# needs: lib/api cluster/hami-admission

main() {
  wait_for 120 "the API to be ready" api_ready
  set_webhook_conditions "$WEBHOOK_CONDITIONS"
}
