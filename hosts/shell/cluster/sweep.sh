# shellcheck shell=bash
# Runs when a layer is switched off, after its release has gone: removes what Helm does not know of.
# needs: lib/api lib/pods

# unmark label|annotate FIELD NODE
unmark() {
  local all keys
  # shellcheck disable=SC2016 # a Go template
  all=$(kube get node "$3" --output 'go-template={{range $key, $_ := .metadata.'"$2"'}}{{$key}}{{"\n"}}{{end}}')
  mapfile -t keys < <(grep -E "$NODE_KEYS" <<<"$all" || true)
  if ((${#keys[@]})); then kube "$1" node "$3" "${keys[@]/%/-}"; fi
}

# Nobody confirms the end of a pod on a dead node, and until then its namespace cannot be deleted.
forget_stranded_pods() {
  local pods pod node
  pods=$(pods_with_nodes "$NAMESPACE" "$POD_SELECTOR")
  while read -r pod node; do
    if [[ -n $node && $UNAVAILABLE == *" $node "* ]]; then kube --namespace "$NAMESPACE" delete pod "$pod" --force --ignore-not-found; fi
  done <<<"$pods"
}

remove_sweepers() { kube --namespace kube-system delete pods --selector "app=$STEP" --wait=true; }

# Through pods rather than SSH, so that a host which has since left the stack cannot block the deletion.
sweep_hosts() {
  local nodes node
  remove_sweepers
  nodes=$(kube get nodes --output 'jsonpath={.items[*].metadata.name}')
  for node in $nodes; do
    if [[ $UNAVAILABLE == *" $node "* ]]; then
      say "warning: $node is unavailable, so this layer's files stay on it"
    else
      kube create --filename - <<<"${SWEEPER_MANIFEST//@NODE@/$node}"
    fi
  done
  explain_with explain_pods kube-system
  wait_for 180 "the layer's files to be removed from the nodes" no_pods kube-system "app=$STEP" --field-selector status.phase!=Succeeded
  remove_sweepers
}

main() {
  local nodes node object
  [[ $VERB == delete ]] || return 0
  # A deletion goes to the host of the last run, which may have left the cluster in this one.
  if [[ ! -f $ADMIN_CONF ]]; then
    say "warning: $(uname -n) is no longer a control plane, so this layer's labels and files stay on the nodes"
    return 0
  fi
  explain_with explain_pods "$NAMESPACE"
  wait_for 300 "the layer's pods to end" pods_ended "$NAMESPACE" "$POD_SELECTOR"
  forget_stranded_pods
  for object in "${OBJECTS[@]}"; do kube --namespace "$NAMESPACE" delete "$object" --ignore-not-found; done
  if [[ -n $NODE_KEYS ]]; then
    nodes=$(kube get nodes --output 'jsonpath={.items[*].metadata.name}')
    for node in $nodes; do
      unmark label labels "$node"
      unmark annotate annotations "$node"
    done
  fi
  if [[ -n $SWEEPER_MANIFEST ]]; then sweep_hosts; fi
}
