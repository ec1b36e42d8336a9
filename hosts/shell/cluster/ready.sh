# shellcheck shell=bash
# Waits until a layer works: its workloads have rolled out, and its status fields say so.

SILENT_NODES=0

# A node that has fallen silent is rejoined later in the run, so its DaemonSet pods are not waited for.
count_silent_nodes() {
  SILENT_NODES=$(kube get nodes --output 'jsonpath={range .items[*]}{.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}' |
    awk '$1 == "Unknown" { count++ } END { print count + 0 }')
}

workloads_rolled_out() {
  local workloads
  workloads=$(kube --namespace "$NAMESPACE" get deployments,daemonsets --output 'jsonpath={range .items[*]}{.kind}|{.metadata.name}|{.metadata.annotations.meta\.helm\.sh/release-name}|{.metadata.generation}|{.status.observedGeneration}|{.spec.replicas}{.status.desiredNumberScheduled}|{.status.updatedReplicas}{.status.updatedNumberScheduled}|{.status.availableReplicas}{.status.numberAvailable}|{.status.replicas}{"\n"}{end}') || return 1
  awk -F '|' -v owner="$WORKLOADS" -v silent="$SILENT_NODES" '
    NF && (owner == "*" || $2 == owner || $3 == owner) {
      found = 1
      need = $6 - ($1 == "DaemonSet" ? silent : 0)
      if ($5 + 0 < $4 + 0 || $7 + 0 < need || $8 + 0 < need || (!silent && $9 + 0 > $7 + 0)) {
        printf "%s %s: %d of %d updated, %d available\n", $1, $2, $7, $6, $8
        unready = 1
      }
    }
    END { if (!found) print "no workload exists yet"; exit unready || !found }' <<<"$workloads"
}

# status_is OBJECT JSONPATH PATTERN
status_is() {
  local value
  value=$(kube --namespace "$NAMESPACE" get "$1" --output "jsonpath=$2") || return 1
  [[ $value =~ ^($3)$ ]] && return 0
  echo "$1 has '$value' at $2"
  [[ $1 == node/* ]] || kube --namespace "$NAMESPACE" get "$1" --output 'jsonpath={.status}{"\n"}'
  return 1
}

layer_works() {
  local status object path pattern
  if [[ -n $WORKLOADS ]] && ! workloads_rolled_out; then
    count_silent_nodes
    return 1
  fi
  for status in "${STATUSES[@]}"; do
    IFS=$'\t' read -r object path pattern <<<"$status"
    status_is "$object" "$path" "$pattern" || return 1
  done
  [[ -z $ADMITS ]] || kube --namespace "$NAMESPACE" create --dry-run=server --filename - <<<"$ADMITS"
}

main() {
  explain_with explain_pods "$NAMESPACE"
  wait_for "$READY_SECONDS" "$WHAT" layer_works
}
