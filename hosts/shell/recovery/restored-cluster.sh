# shellcheck shell=bash
# On one control plane: takes out of a restored cluster what was true only at the time of the backup.
# needs: lib/api lib/static-pods recovery/snapshot

# A kubelet renews its lease every 10 s.
SILENCE_SECONDS=30

node_leases() {
  kube --namespace kube-node-lease get leases --output 'jsonpath={range .items[*]}{.metadata.name} {.spec.renewTime}{"\n"}{end}'
}

# The nodes that have renewed their lease since the list in $WORK/leases.
reporting_nodes() { node_leases | awk 'FILENAME != "-" { seen[$0]; next } !($0 in seen) { print $1 }' "$WORK/leases" -; }

all_report() {
  local reporting node
  reporting=$(reporting_nodes) || return 1
  for node in "$@"; do grep -qxF "$node" <<<"$reporting" || { echo "$node is silent" && return 1; }; done
}

# Nodes that have left since the backup are back in it. One whose kubelet still reports is not ours to judge.
forget_departed_nodes() {
  local nodes node departed=() reporting
  nodes=$(kube get nodes --output 'jsonpath={.items[*].metadata.name}')
  for node in $nodes; do [[ " ${KEPT_NODES[*]} " == *" $node "* ]] || departed+=("$node"); done
  ((${#departed[@]})) || return 0
  until all_report "${departed[@]}" || ((SECONDS > $1 + SILENCE_SECONDS)); do sleep 2; done
  reporting=$(reporting_nodes)
  for node in "${departed[@]}"; do
    if grep -qxF "$node" <<<"$reporting"; then
      say "warning: the node $node runs, but is no member in the stack file"
    else
      say "deleting the Node $node, which is silent and no member in the stack file"
      kube delete node "$node"
    fi
  done
}

spend_grants() {
  local revision data=""
  ((${#SPENT_GRANTS[@]})) || return 0
  for revision in "${SPENT_GRANTS[@]}"; do data+="\"spent.$revision\":\"restore\","; done
  kube apply --server-side --force-conflicts --field-manager restore --filename - <<<\
    "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"gpuplane-grants\",\"namespace\":\"kube-system\"},\"data\":{${data%,}}}"
}

# Nodes that join read their configuration from the cluster. Half-way through an upgrade the file is ahead, and is left to it.
upload_configuration() {
  local config=/etc/gpuplane/kubeadm-init.yaml image
  image=$(image_of "$MANIFESTS/kube-apiserver.yaml")
  if grep -qxF "kubernetesVersion: ${image##*:}" "$config"; then kubeadm init phase upload-config all --config "$config"; fi
}

restore_settle() {
  local since=$SECONDS
  node_leases >"$WORK/leases"
  # They may have been spent or revoked since.
  kube --namespace kube-system delete secrets --field-selector type=bootstrap.kubernetes.io/token
  kube --namespace kube-system delete secret kubeadm-certs --ignore-not-found
  spend_grants
  upload_configuration
  wait_for 180 "every kubelet to report" all_report "${LIVE_NODES[@]}"
  forget_departed_nodes "$since"
}
