# shellcheck shell=bash
# Has this API server encrypt what it writes, once every other one can read that.
# needs: lib/encryption lib/record lib/static-pods lib/vip

all_can_read() {
  local servers
  servers=$(kube --namespace kube-system get pods --selector component=kube-apiserver --output \
    'jsonpath={range .items[*]}{.spec.nodeName} {.status.conditions[?(@.type=="Ready")].status} {.spec.containers[0].command}{"\n"}{end}') || return 1
  (($(grep -c " True .*--encryption-provider-config=$ENCRYPTION" <<<"$servers") == CONTROL_PLANES))
}

restart_api_server() {
  local container
  explain_with explain_static_pods kube-apiserver
  hand_over_the_address
  container=$(container_of kube-apiserver)
  say "restarting kube-apiserver, to encrypt Secrets"
  if [[ -n $container ]]; then crictl --timeout 60s stop --timeout 10 "$container"; fi
  wait_for 240 "kube-apiserver to be healthy" component_replaced kube-apiserver "$container"
  await_control_plane
}

main() {
  local providers
  intent_is adopt || return 0
  mapfile -t providers < <(sed -n 's/^      - //p' "$ENCRYPTION")
  if [[ ${providers[0]:-} == "$NO_ENCRYPTION" && ${providers[1]:-} == "$OUR_KEY"* ]]; then
    wait_for 180 "every API server to run with the key" all_can_read
    owe restart-kube-apiserver
    write_encryption "${providers[1]}" "$NO_ENCRYPTION"
  fi
  settle restart-kube-apiserver restart_api_server
}
