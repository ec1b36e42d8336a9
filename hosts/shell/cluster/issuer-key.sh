# shellcheck shell=bash
# Hands the cluster's intermediate key to a stack that has lost it, so that a takeover replaces no key.
# needs: lib/api

main() {
  local key
  intent_is adopt || return 0
  key=$(kube --namespace "$CA_NAMESPACE" get secret "$CA_SECRET" --output 'jsonpath={.data.tls\.key}')
  result <<<"$key"
}
