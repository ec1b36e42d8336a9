# shellcheck shell=bash
# The cluster as a control plane sees it: through its own API server and its own etcd, never through the VIP.

ADMIN_CONF=/etc/kubernetes/admin.conf

own_api_address() {
  sed -n 's/^ *- --advertise-address=//p' /etc/kubernetes/manifests/kube-apiserver.yaml 2>/dev/null
}

kube() {
  local address
  address=$(own_api_address) || true
  kubectl --kubeconfig "$ADMIN_CONF" --cache-dir /run/gpuplane/cache --request-timeout "${KUBE_TIMEOUT:-30s}" \
    ${address:+--server "https://$address:6443"} "$@"
}

# One question for all. `kubectl wait` takes them in turn under one deadline, and on a slow API never reaches the last.
crds_established() {
  local states
  states=$(kube get "$@" --no-headers --output \
    'custom-columns=NAME:.metadata.name,ESTABLISHED:.status.conditions[?(@.type=="Established")].status') || return 1
  ! grep -v ' True$' <<<"$states"
}

# These give up soon, for a caller that asks again. One that asks once sets PROBE_SECONDS.
api_ready() { KUBE_TIMEOUT=${PROBE_SECONDS:-5}s kube get --raw /readyz; }

vip_ready() { kubectl --kubeconfig "$ADMIN_CONF" --request-timeout "${PROBE_SECONDS:-3}s" get --raw /readyz; }
