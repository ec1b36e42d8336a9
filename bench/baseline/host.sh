#!/bin/bash
# What the baseline does on one host. The rendered files are in place.
# Usage: host.sh prepare|init|join
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=/dev/null # it sets the URLs and the images' names
source /settings.sh

INIT=/etc/gpuplane/kubeadm-init.yaml
ENCRYPTION=/etc/kubernetes/pki/encryption.yaml

is_control_plane() { [[ -e $INIT ]]; }

# side_by_side COMMAND...: each is a line of shell. A bare `wait` would hide a failure.
side_by_side() {
  local line job started=()
  for line in "$@"; do
    eval "$line" &
    started+=($!)
  done
  for job in "${started[@]}"; do wait "$job"; done
}

fetch() { curl --silent --show-error --fail --cacert /etc/containerd/mirror-ca.crt "${URLS[$1]}"; }

unpack() {
  mkdir -p "$2"
  fetch "$1" | tar --extract --gzip --no-same-owner --directory "$2"
}

program() {
  fetch "$1" >"$2/$1"
  chmod 0755 "$2/$1"
}

configure_kernel() {
  hostname --file /etc/hostname
  grep -v '^#' /etc/modules-load.d/gpuplane.conf | xargs --max-args 1 modprobe
  sysctl --quiet --ignore --load /etc/sysctl.d/99-zz-gpuplane.conf
}

# containerd looks for runc's features and the CNI plugins' folder when it starts.
start_containerd() {
  mkdir -p /opt/cni/bin
  side_by_side 'unpack containerd /usr/local' 'program runc /usr/local/sbin'
  systemctl enable --quiet --now containerd
}

pull_images() {
  local listed images=("$PAUSE_IMAGE")
  side_by_side start_containerd 'unpack crictl /usr/local/bin' 'program kubeadm /usr/local/bin'
  if is_control_plane; then
    listed=$(kubeadm config images list --config "$INIT")
    mapfile -t images <<<"$listed"$'\n'"$KUBE_VIP_IMAGE"
  fi
  side_by_side "${images[@]/#/crictl pull }"
}

prepare() {
  cat /etc/hosts.block >>/etc/hosts
  side_by_side configure_kernel pull_images 'unpack cniPlugins /opt/cni/bin' 'program kubelet /usr/local/bin' \
    'program kubectl /usr/local/bin' 'systemctl enable --quiet kubelet'
}

put_kube_vip() {
  mkdir -p /etc/kubernetes/manifests
  sed "s|@INTERFACE@|eth0|; s|@KUBECONFIG@|/etc/kubernetes/$1|" /etc/gpuplane/kube-vip.yaml >/etc/kubernetes/manifests/kube-vip.yaml
}

put_encryption_key() {
  install -D -m 0600 /dev/stdin "$ENCRYPTION" <<END
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers:
      - secretbox: { keys: [{ name: key1, secret: "$1" }] }
      - identity: {}
END
}

# Prints one ticket for all joins.
init() {
  local key token ca_hash
  key=$(head -c 32 /dev/urandom | base64)
  put_encryption_key "$key"
  # admin.conf gets its rights only at the end of init, and init needs the VIP before that.
  put_kube_vip super-admin.conf
  kubeadm init --config "$INIT" --skip-token-print --skip-certificate-key-print >&2
  side_by_side "kubeadm init phase upload-certs --upload-certs --config $INIT >/run/certificate-key" \
    'kubeadm token create --ttl 15m --print-join-command >/run/join-command'
  read -r _ _ _ _ token _ ca_hash </run/join-command
  echo "$token $ca_hash $(tail -n 1 /run/certificate-key) $key"
}

join() {
  local token ca_hash certificate_key key config
  read -r token ca_hash certificate_key key
  if is_control_plane; then put_encryption_key "$key"; fi
  config=$(</etc/gpuplane/kubeadm-join.yaml)
  config=${config//@TOKEN@/$token}
  config=${config//@CA_HASH@/$ca_hash}
  echo "${config//@CERTIFICATE_KEY@/$certificate_key}" >/run/join.yaml
  kubeadm join --config /run/join.yaml
  if is_control_plane; then put_kube_vip admin.conf; fi
}

"$1"
