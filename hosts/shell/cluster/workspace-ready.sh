# shellcheck shell=bash
# Waits for a workspace's present pods, but not for somebody else to free a GPU.
# needs: lib/api lib/pods

# On the StatefulSet: the last generation that was waited for. The step also runs when only its host has changed.
AWAITED=gpuplane.io/awaited-generation
# The scheduler's words, then HAMi's.
NO_ROOM='Insufficient|Too many pods|NodeUnfitPod|Card[A-Z]|ExclusiveDevice|no available node'
BROKEN='^(ErrImage.*|ImagePullBackOff|InvalidImageName|CrashLoopBackOff|RunContainerError|StartError|Error|OOMKilled)$'
# Long enough for the kubelet to try again after one bad moment of the mirror.
BROKEN_SECONDS=45

BROKEN_SINCE='' GENERATION='' STARVED=''

in_namespace() { kube --namespace "$NAMESPACE" "$@"; }

read_pods() {
  local state='.status.containerStatuses[0].state' condition='.status.conditions[?(@.type=='
  in_namespace get pods --selector "$SELECTOR" --output "jsonpath={range .items[*]}{.metadata.name}|{.metadata.labels.controller-revision-hash}|{.metadata.deletionTimestamp}|{$condition\"Ready\")].status}|{$state.waiting.reason}{$state.terminated.reason}|{$condition\"PodScheduled\")].message}"'{"\n"}{end}'
}

# judge_pods REVISION REPLICAS, with the pods on stdin. Sets STARVED.
judge_pods() {
  local pod revision deleted ready reason unscheduled up=0 moving=0 starved='' starved_old=''
  while IFS='|' read -r pod revision deleted ready reason unscheduled; do
    if [[ -z $pod ]]; then
      continue
    elif [[ -z $deleted && $unscheduled =~ $NO_ROOM && $unscheduled != *PersistentVolumeClaim* ]]; then
      if [[ $revision == "$1" ]]; then starved="$pod: $unscheduled"; else starved_old="$pod: $unscheduled"; fi
    elif [[ -n $deleted || $ready != True ]]; then
      moving=1
      [[ -z $deleted && $revision == "$1" && $reason =~ $BROKEN ]] || continue
      ((SECONDS - ${BROKEN_SINCE:=$SECONDS} < BROKEN_SECONDS)) ||
        fail "The pod $NAMESPACE/$pod does not start: $reason. Correct the workspace, or set its replicas to 0."
    elif [[ $revision == "$1" ]]; then
      up=$((up + 1))
    fi
  done
  # An old pod that has no node can hold the whole update back.
  ((moving)) || starved=${starved:-$starved_old}
  STARVED=$starved
  echo "$up of $2 pods are up to date and ready"
  [[ -n $STARVED ]] || ((up >= $2))
}

# A pod that would pass its team's quota is never made, and only an event says so. Sets STARVED.
is_over_quota() {
  local last
  last=$(in_namespace get events --field-selector "involvedObject.name=$STATEFUL_SET" --sort-by .lastTimestamp \
    --output 'jsonpath={range .items[*]}{.message}{"\n"}{end}' | tail -n 1)
  [[ $last == *'exceeded quota'* ]] && STARVED="Its team has ${last#*is forbidden: }"
}

settled() {
  local state awaited observed revision replicas pods
  state=$(in_namespace get statefulset "$STATEFUL_SET" --output \
    "jsonpath={.metadata.generation}|{.metadata.annotations.${AWAITED//./\\.}}|{.status.observedGeneration}|{.status.updateRevision}|{.spec.replicas}") || return 1
  IFS='|' read -r GENERATION awaited observed revision replicas <<<"$state"
  [[ $awaited != "$GENERATION" ]] || return 0
  # Until then the status, and its revision, are those of the last template.
  [[ $observed == "$GENERATION" ]] && pods=$(read_pods) || return 1
  judge_pods "$revision" "$replicas" <<<"$pods" || { (($(grep -c . <<<"$pods") < replicas)) && is_over_quota; }
}

explain_workspace() {
  local pod
  ! run_has_failed || return 0
  pod=$(read_pods | awk -F '|' '$4 != "True" { pod = $1 } END { print pod }')
  echo "--- events of ${pod:-$STATEFUL_SET}"
  in_namespace get events --field-selector "involvedObject.name=${pod:-$STATEFUL_SET},type=Warning" \
    --output 'jsonpath={range .items[*]}{.message}{"\n"}{end}' | tail -n 5
  [[ -z $pod ]] || in_namespace logs "$pod" --ignore-errors --tail 8
}

main() {
  explain_with explain_workspace
  wait_for_pods "$READY_SECONDS" "the pods of $NAMESPACE/$STATEFUL_SET" settled
  in_namespace annotate statefulset "$STATEFUL_SET" --overwrite "$AWAITED=$GENERATION"
  [[ -z $STARVED ]] || printf '%(%s)T %s\n' -1 "There is no room for this workspace now. It starts when there is. $STARVED" | result
}
