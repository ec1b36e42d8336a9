# shellcheck shell=bash
# The control plane's own pods on this host.
# needs: lib/api lib/etcd

MANIFESTS=/etc/kubernetes/manifests
COMPONENTS=(kube-apiserver kube-controller-manager kube-scheduler)

# A line for each of COMPONENTS.
component_versions() {
  local name
  for name in "${COMPONENTS[@]}"; do sed -n 's/^ *image: .*://p' "$MANIFESTS/$name.yaml" 2>/dev/null || true; done
}

# containers_named NAME FLAG...: other namespaces have such names too, as HAMi has a kube-scheduler.
containers_named() { crictl ps --name "^$1\$" --label io.kubernetes.pod.namespace=kube-system "${@:2}"; }

container_of() { containers_named "$1" --quiet; }

component_healthy() {
  case $1 in
    kube-apiserver) api_ready ;;
    # Their certificates are made up at each start.
    kube-controller-manager) curl --disable --silent --show-error --fail --insecure --max-time 3 https://127.0.0.1:10257/healthz ;;
    kube-scheduler) curl --disable --silent --show-error --fail --insecure --max-time 3 https://127.0.0.1:10259/healthz ;;
  esac
}

# crashes NAME OLD-CONTAINER: a newer container has exited for the third time.
crashes() {
  local latest
  latest=$(containers_named "$1" --all --latest --output json)
  [[ -n $2 && $latest != *"$2"* && $latest == *CONTAINER_EXITED* && $latest =~ \"attempt\":\ *([0-9]+) ]] && ((BASH_REMATCH[1] >= 2))
}

# component_replaced NAME OLD-CONTAINER
component_replaced() {
  local container
  container=$(container_of "$1") && [[ -n $container && $container != "$2" ]] && component_healthy "$1"
}

await_control_plane() {
  local name
  wait_for 240 "this node's etcd to be healthy" etcd_healthy_at 127.0.0.1
  for name in "${COMPONENTS[@]}"; do wait_for 240 "$name to be healthy" component_healthy "$name"; done
  wait_for 120 "the API to answer at the VIP" vip_ready
}

explain_static_pods() {
  local name container
  journal_of kubelet
  for name in "$@"; do
    container=$(containers_named "$name" --all --quiet --latest 2>/dev/null)
    [[ -n $container ]] || continue
    echo "--- log of $name"
    crictl logs --tail 6 "$container"
  done
}
