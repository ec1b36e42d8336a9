#!/bin/bash
# The layers of a cluster that is built by hand, with helm and kubectl.
# Usage: layers.sh FOLDER KUBERNETES. FOLDER holds kubeconfig and mirror-ca.crt.
set -euo pipefail
cd "$1"
here=$(dirname "$0")
export KUBECONFIG=$1/kubeconfig
BUNDLE=https://mirror.test/repository/content/k8s-offline/$2

fetch() { curl --disable --fail --silent --show-error --cacert mirror-ca.crt --resolve mirror.test:443:192.0.2.50 --remote-name "$BUNDLE/$1"; }

# The API's address may move at any time on a busy machine.
patiently() {
  local deadline=$((SECONDS + 300))
  until "$@"; do
    ((SECONDS < deadline))
    sleep 2
  done
}

# release NAME VERSION NAMESPACE
release() {
  fetch "charts/$1-$2.tgz"
  helm upgrade --install "$1" "$1-$2.tgz" --namespace "$3" --create-namespace --values "$here/values/$1.yaml"
}

for kind in gatewayclasses gateways httproutes grpcroutes referencegrants backendtlspolicies tlsroutes listenersets; do
  fetch "crds/gateway-api-v1.6.1/gateway.networking.k8s.io_$kind.yaml"
done
cat gateway.networking.k8s.io_*.yaml <(echo) | sed 's/^apiVersion: apiextensions/---\n&/' >crds.yaml
patiently kubectl apply --server-side --filename crds.yaml
patiently kubectl apply --filename "$here/coredns.yaml"
release cilium 1.20.1 kube-system
patiently kubectl label --overwrite node gpu1 gpu=on
release gpu-operator v26.7.0 gpu-operator
release network-operator 26.7.0 nvidia-network-operator
release cert-manager v1.21.1 cert-manager
release hami 2.10.0 hami-system
patiently kubectl apply --filename "$here/objects.yaml"
