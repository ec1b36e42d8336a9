# shellcheck shell=bash
# Whether a layer's workloads have rolled out on the nodes that count, and the pods to replace where no controller will.
# needs: lib/api lib/pods

CONTROLLER='{.metadata.ownerReferences[0].kind}|{.metadata.ownerReferences[0].name}'

# rows KINDS FIELDS [FLAG...]
rows() { kube --namespace "$NAMESPACE" get "$1" "${@:3}" --output "jsonpath={range .items[*]}{.kind}|{.metadata.name}|$2"'{"\n"}{end}'; }

# In this order, so that no pod is judged by a revision that is older than its workload.
read_rollout() {
  rows deployments,daemonsets,statefulsets '{.metadata.annotations.meta\.helm\.sh/release-name}|{.metadata.generation}|{.status.observedGeneration}|{.spec.replicas}{.status.desiredNumberScheduled}|{.status.updatedReplicas}{.status.updatedNumberScheduled}|{.status.availableReplicas}{.status.numberAvailable}|{.status.replicas}|{.spec.updateStrategy.type}|{.spec.template.metadata.annotations.gpuplane\.io/canary}|{.metadata.ownerReferences[0].kind}|{.metadata.annotations.deprecated\.daemonset\.template\.generation}' &&
    rows controllerrevisions "$CONTROLLER"'|{.revision}|{.metadata.labels.controller-revision-hash}' &&
    rows pods "$CONTROLLER"'|{.metadata.labels.controller-revision-hash}|{.spec.nodeName}|{.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0].values[0]}|{.status.conditions[?(@.type=="Ready")].status}|{.metadata.deletionTimestamp}|{.metadata.labels.pod-template-generation}' \
      --field-selector status.phase!=Failed,status.phase!=Succeeded
}

# Prints lines of `wait REASON`, `replace POD`, and `excused` where pods on nodes that are away were let off.
judge_rollout() {
  awk -F '|' -v owner="$WORKLOADS" -v optional="$MAY_HAVE_NONE" -v away="$UNAVAILABLE" -v silent="$SILENT" -v canary="$CANARY" -v mark="$CANARY_MARK" '
    function among(nodes, node) { return node != "" && index(nodes, " " node " ") }
    function behind(w) { printf "wait %s: %d of %d updated, %d available\n", w, updated[w], wanted[w], available[w] }

    function judge_replicas(w, need) {
      need = wanted[w] - excused[w]
      if (need < 1 && wanted[w] > 0) need = 1
      if (available[w] < need || (!manual[w] && (updated[w] < need || (excused[w] ? starting[w] : total[w] > updated[w])))) behind(w)
      # Kubernetes would give the pod five minutes.
      if (stranded[w] && w ~ /^Deployment/) print "replace " stranded[w]
    }

    function judge_daemons(w) {
      if (canary != "" && (manual[w] || operand[w])) {
        if (!manual[w] || marked[w] != mark) print "wait " w " does not have this change yet"
        else if (old_canary[w]) print "replace " old_canary[w]
        else if (unready[w] || ready[w] < wanted[w] - excused[w]) behind(w)
      } else if (unready[w] || ready[w] < wanted[w] - excused[w] || (old[w] && !manual[w] && !excused[w])) behind(w)
      # Pods on nodes that are away use up the budget of a rolling update, which then never moves.
      else if (old[w] && !manual[w]) print "replace " old[w]
    }

    $1 == "ControllerRevision" { w = $3 " " $4; if ($5 + 0 > revision[w]) { revision[w] = $5 + 0; hash[w] = $6 }; next }
    $1 == "Pod" {
      w = $3 " " $4
      if ($3 == "ReplicaSet") { w = "Deployment " $4; sub(/-[^-]*$/, "", w) }
      node = $6 != "" ? $6 : $7
      # As the controller judges: a Kubernetes upgrade can give an unchanged template a new hash.
      outdated = $5 != hash[w] && !($10 != "" && $10 == template[w])
      if (among(away, node)) {
        if ($8 != "True" || $9 != "" || ($3 == "DaemonSet" && outdated)) excused[w]++
        else ready[w]++
        if ($9 == "" && $8 == "False" && among(silent, node)) stranded[w] = $2
      } else {
        if ($8 == "True" && $9 == "") ready[w]++; else unready[w]++
        if ($8 != "True" && $6 != "") starting[w]++
        if ($9 == "" && outdated) { old[w] = $2; if (node == canary) old_canary[w] = $2 }
      }
      next
    }
    NF && (owner == "*" || $2 == owner || $3 == owner) {
      w = $1 " " $2
      all[++count] = w; seen[w] = $5 + 0 >= $4 + 0
      wanted[w] = $6 + 0; updated[w] = $7 + 0; available[w] = $8 + 0; total[w] = $9 + 0
      manual[w] = $10 == "OnDelete"; marked[w] = $11; operand[w] = $12 == "ClusterPolicy"; template[w] = $13
    }
    END {
      if (!count && optional != "true") print "wait no workload exists yet"
      for (i = 1; i <= count; i++) {
        w = all[i]
        if (excused[w]) print "excused"
        if (!seen[w]) behind(w)
        else if (w ~ /^DaemonSet/) judge_daemons(w)
        else judge_replicas(w)
      }
    }'
}

# The operator that an upgrade replaces may still have written the DaemonSets.
operator_has_taken_over() {
  local holders holder
  holders=$(kube --namespace "$NAMESPACE" get leases --output 'jsonpath={.items[*].spec.holderIdentity}') || return 1
  for holder in $holders; do
    [[ $holder != gpu-operator-* || $holder == *node-feature-discovery* ]] || kube --namespace "$NAMESPACE" get "pod/${holder%%_*}" --output name || return 1
  done
}

# Sets EXCUSED.
workloads_rolled_out() {
  local rollout verdicts verdict rest status=0
  find_unavailable_nodes && rollout=$(read_rollout) && verdicts=$(judge_rollout <<<"$rollout") || return 1
  EXCUSED=false
  while read -r verdict rest; do
    # shellcheck disable=SC2034 # the ready step reads it
    case $verdict in
      excused) EXCUSED=true ;;
      wait) echo "$rest" && status=1 ;;
      replace)
        say "replacing the pod $rest"
        kube --namespace "$NAMESPACE" delete pod "$rest" --ignore-not-found --wait=false
        status=1
        ;;
    esac
  done <<<"$verdicts"
  ((status == 0)) && { [[ -z $CANARY ]] || operator_has_taken_over; }
}
