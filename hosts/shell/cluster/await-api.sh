# shellcheck shell=bash
# Comes between a resource's failure on an API that was away, and its next try.
# needs: lib/api

main() {
  wait_for 90 "the API to be ready" api_ready
  wait_for 90 "the API to answer at the VIP" vip_ready
  [[ -z $SELECTOR ]] || wait_for 60 "Helm's record of the failed try to be deleted" kube --namespace "$NAMESPACE" delete secrets --selector "$SELECTOR"
}
