# shellcheck shell=bash
# The pods on a node that a drain may not end. The plan has refused these already, but one may have started since.

# pods_on_node KUBECTL FILE: writes lines of uid|namespace|name|owner's kind|ready|limits|workspace|running since
pods_on_node() {
  "$1" get pods --all-namespaces --field-selector "spec.nodeName=$NODE_NAME,status.phase!=Succeeded,status.phase!=Failed" --output \
    'jsonpath={range .items[*]}{.metadata.uid}|{.metadata.namespace}|{.metadata.name}|{.metadata.ownerReferences[0].kind}|{.status.conditions[?(@.type=="Ready")].status}|{.spec.containers[*].resources.limits}{.spec.initContainers[*].resources.limits}|{.metadata.labels.gpuplane\.io/workspace}|{.status.containerStatuses[*].state.running.startedAt}{"\n"}{end}' >"$2"
}

evictable() { awk -F '|' '$4 != "DaemonSet" && $4 != "Node"' "$1"; }

# list_pods_that_must_stay KUBECTL: into $WORK/must-stay. The revision holds this run's permissions.
list_pods_that_must_stay() {
  wait_for 60 "the API to list the node's pods" pods_on_node "$1" "$WORK/pods"
  evictable "$WORK/pods" | GPU_LIMIT=$GPU_LIMIT awk -F '|' -v revision="$REVISION" '
    function need(word, what) { if (!index(revision, "_" word "_")) print "  " $2 "/" $3 " " what }
    $7 != "" && $8 != "" { need("ws-" $7, "is a running workspace (cluster.endSessions)") }
    $6 ~ ENVIRON["GPU_LIMIT"] && ($7 == "" || $8 == "") { need("gpu", "holds GPUs (cluster.drainGpuJobs)") }
    $4 == "" { need("bare", "has no controller (cluster.drainBarePods)") }' >"$WORK/must-stay"
}

# refuse_pods_that_must_stay KUBECTL
refuse_pods_that_must_stay() {
  list_pods_that_must_stay "$1"
  [[ ! -s $WORK/must-stay ]] ||
    fail "$NODE_NAME is not drained. Let these finish, or allow it with the key that is named:"$'\n'"$(<"$WORK/must-stay")"
}
