# shellcheck shell=bash
# Proves that every node can start a pod, and that packets from here reach it.
# needs: lib/api lib/pods

PROBE=gpuplane-network-probe

explain_and_clean_up() {
  explain_pods kube-system
  remove_probes
}

apply_probes() { kube apply --filename - <<<"$PROBE_MANIFEST"; }

remove_probes() { kube --namespace kube-system delete daemonset "$PROBE" --ignore-not-found --wait=false; }

# The pod listens on nothing, so a refusal is its own answer. Silence means that packets are dropped on the way.
answers() { [[ $(timeout 3 bash -c ": </dev/tcp/$1/9" 2>&1) == *"Connection refused"* ]]; }

probe_address() { awk -v node="$1" '$1 == node { print $2; exit }' "$WORK/probes"; }

all_probes_run() {
  local node status=0
  kube --namespace kube-system get pods --selector "app=$PROBE" --field-selector status.phase=Running \
    --output 'jsonpath={range .items[*]}{.spec.nodeName} {.status.podIP}{"\n"}{end}' >"$WORK/probes" || return 1
  for node in "${NODES[@]}"; do
    [[ -z $(probe_address "$node") ]] || continue
    echo "$node has not started its probe pod."
    status=1
  done
  return "$status"
}

all_probes_answer() {
  local node status=0
  all_probes_run || return 1
  for node in "${NODES[@]}"; do
    answers "$(probe_address "$node")" && continue
    echo "The pod at $(probe_address "$node") on $node does not answer $(uname -n). Look for a FORWARD policy of DROP or a firewall on $node, or a switch that drops the pod range."
    status=1
  done
  return "$status"
}

main() {
  explain_with explain_and_clean_up
  wait_for 60 "the probe pods to be accepted" apply_probes
  wait_for_pods "$READY_SECONDS" "a pod to start on every node" all_probes_run
  wait_for 60 "the pod on every node to answer" all_probes_answer
  remove_probes
}
