# shellcheck shell=bash
# Pulumi uninstalls releases after its last step, and Helm then waits for their delete hooks with no limit.
# This leaves a watcher that gives those Jobs a deadline, so that a stuck one fails the run under its own name.
# needs: lib/api

WATCHER=gpuplane-delete-hooks

# Fails once none of the releases is left.
limit_delete_hooks() {
  local release records job left=false
  for release in "${RELEASES[@]}"; do
    records=$(kube --namespace "${release%/*}" get secrets --selector "owner=helm,name=${release#*/}" --output name) || return 0
    [[ -n $records ]] || continue
    left=true
    for job in $(kube --namespace "${release%/*}" get jobs --output \
      'jsonpath={range .items[*]}{.metadata.name}|{.metadata.annotations.helm\.sh/hook}|{.spec.activeDeadlineSeconds}{"\n"}{end}' |
      awk -F '|' '$2 ~ /-delete/ && $3 == "" { print $1 }'); do
      kube --namespace "${release%/*}" patch job "$job" --patch "{\"spec\":{\"activeDeadlineSeconds\":$HOOK_SECONDS}}"
    done
  done
  $left
}

main() {
  systemctl stop "$WATCHER" 2>/dev/null || true
  {
    declare -p ADMIN_CONF RELEASES HOOK_SECONDS
    declare -f own_api_address kube limit_delete_hooks
    echo 'while limit_delete_hooks; do sleep 10; done'
  } >"$RUN_DIR/$WATCHER.sh"
  systemd-run --unit "$WATCHER" --collect --property RuntimeMaxSec=6h /bin/bash "$RUN_DIR/$WATCHER.sh"
}
