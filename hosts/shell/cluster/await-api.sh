# shellcheck shell=bash
# Comes between a resource's failure on an API that was away, and its next try.

main() {
  wait_for 90 "the API to be ready" api_ready
  wait_for 90 "the API to answer at its shared address" shared_address_ready
  [[ -z $SELECTOR ]] || wait_for 60 "Helm's record of the failed try to be deleted" kube --namespace "$NAMESPACE" delete secrets --selector "$SELECTOR"
}
