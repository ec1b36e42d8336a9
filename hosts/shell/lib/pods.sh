# shellcheck shell=bash
# Whether pods are gone, and why they are not ready.
# needs: lib/api

RUN_FAILED=/run/gpuplane/run-failed

# wait_for_pods SECONDS WHAT COMMAND...: a long wait, which gives way to the report of another resource's failure.
wait_for_pods() {
  touch "$WORK/began"
  wait_for "$1" "$2" unless_run_failed "${@:2}"
}

run_has_failed() { [[ -e $WORK/began && $RUN_FAILED -nt $WORK/began ]]; }

unless_run_failed() {
  if run_has_failed; then fail "Stopped waiting for $1, since another resource has failed. Its error says why."; fi
  "${@:2}"
}

# no_pods NAMESPACE SELECTOR [FLAG...]
no_pods() {
  local pods
  pods=$(kube --namespace "$1" get pods --selector "$2" "${@:3}" --output name) || return 1
  echo "$pods"
  [[ -z $pods ]]
}

explain_pods() {
  local pod
  ! run_has_failed || return 0
  echo "--- pods in $1"
  kube --namespace "$1" get pods --output wide | awk 'NR == 1 || ($3 != "Completed" && split($2, n, "/") && n[1] != n[2])' | tee "$WORK/unready" | head -n 12
  awk 'NR > 1 && NR < 4 { print $1 }' "$WORK/unready" | while read -r pod; do
    echo "--- events and log of $pod"
    kube --namespace "$1" get events --field-selector "involvedObject.name=$pod,type=Warning" \
      --output 'jsonpath={range .items[*]}{.message}{"\n"}{end}' | tail -n 3
    kube --namespace "$1" logs "$pod" --all-containers --ignore-errors --tail 8
  done
}

# Nodes that nothing waits for: those that the stack file sets aside, and those that have fallen silent.

# Sets SILENT and UNAVAILABLE: names, each between spaces.
find_unavailable_nodes() {
  local nodes
  nodes=$(kube get nodes --output 'jsonpath={range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}') || return 1
  SILENT=" $(awk '$2 == "Unknown" { printf "%s ", $1 }' <<<"$nodes")"
  UNAVAILABLE=" ${OFFLINE_OR_LOST[*]}$SILENT"
}

# pods_with_nodes NAMESPACE SELECTOR
pods_with_nodes() {
  kube --namespace "$1" get pods --selector "$2" --output 'jsonpath={range .items[*]}{.metadata.name} {.spec.nodeName}{"\n"}{end}'
}

# pods_ended NAMESPACE SELECTOR: a pod on a dead node is listed as terminating until the node returns.
pods_ended() {
  local pods
  find_unavailable_nodes && pods=$(pods_with_nodes "$1" "$2") || return 1
  awk -v away="$UNAVAILABLE" 'NF && !($2 && index(away, " " $2 " ")) { print; left = 1 } END { exit left }' <<<"$pods"
}
