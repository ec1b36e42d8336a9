# shellcheck shell=bash
# When this node's certificates expire, and their renewal. Expired ones are renewed without the API.
# needs: lib/api lib/etcd lib/root-kubeconfig lib/turn lib/vip

PKI=/etc/kubernetes/pki
KUBELET_CERTIFICATE=/var/lib/kubelet/pki/kubelet-client-current.pem
LEAF_CERTIFICATES=(apiserver apiserver-etcd-client apiserver-kubelet-client front-proxy-client etcd/server etcd/peer etcd/healthcheck-client)
# New files that the pods have yet to read. etcd and the API server serve theirs at once, which would hide that.
RESTART_OWED=/run/gpuplane/restart-owed
# In the order of stopping: the VIP moves away first, and etcd outlives its API server.
STATIC_PODS=(kube-vip kube-controller-manager kube-scheduler kube-apiserver etcd)

# served_certificate PORT
served_certificate() {
  local client=()
  if [[ $1 == 2379 ]]; then client=(-cert "$PKI/etcd/healthcheck-client.crt" -key "$PKI/etcd/healthcheck-client.key"); fi
  timeout 3 openssl s_client -connect "127.0.0.1:$1" "${client[@]}" </dev/null 2>/dev/null || true
}

# expiry_as NAME <PEM
expiry_as() {
  local end month day time year months=JanFebMarAprMayJunJulAugSepOctNovDec
  end=$(openssl x509 -noout -enddate 2>/dev/null) || return 0
  # The Rust coreutils' date cannot read OpenSSL's form, and OpenSSL 1.1 prints no other.
  IFS=' ' read -r month day time year _ <<<"${end#*=}"
  months=${months%"$month"*}
  printf -v end '%s-%02d-%02dT%sZ' "$year" $((${#months} / 3 + 1)) "$((10#$day))" "$time"
  end=$(date --date "$end" +%s) || return 0
  echo "$1 $end"
}

# Lines of: name epoch-seconds. What is missing, does not answer or is not kubeadm's has no line.
certificate_expiries() {
  local file name
  if [[ -f $KUBELET_CERTIFICATE ]]; then expiry_as kubelet-client <"$KUBELET_CERTIFICATE"; fi
  for name in ca etcd/ca front-proxy-ca "${LEAF_CERTIFICATES[@]}"; do
    file=$PKI/$name.crt
    if [[ -f $file ]]; then expiry_as "${name//\//-}" <"$file"; fi
  done
  for name in {admin,super-admin,controller-manager,scheduler}.conf; do
    file=/etc/kubernetes/$name
    if [[ -f $file ]]; then expiry_as "$name" < <(sed -n 's/^ *client-certificate-data: //p' "$file" | base64 -d 2>/dev/null); fi
  done
  [[ -f /etc/kubernetes/manifests/kube-apiserver.yaml ]] || return 0
  expiry_as served-apiserver < <(served_certificate 6443)
  expiry_as served-etcd < <(served_certificate 2379)
}

# expires_within SECONDS FILE: so does a file that cannot be read.
expires_within() { ! openssl x509 -noout -checkend "$1" -in "$2" >/dev/null 2>&1; }

# The key stays here until install_kubelet_certificate.
kubelet_signing_request() {
  local key=${KUBELET_CERTIFICATE%/*}/.gpuplane.key
  mkdir -p "${key%/*}"
  (umask 077 && openssl ecparam -name prime256v1 -genkey -noout -out "$key")
  openssl req -new -key "$key" -subj "/O=system:nodes/CN=system:node:$1"
}

# sign_kubelet_request NODE REQUEST: a node must not get to choose whom it speaks for.
sign_kubelet_request() {
  [[ $(openssl req -noout -subject -nameopt RFC2253 <<<"$2") == "subject=CN=system:node:$1,O=system:nodes" ]] ||
    fail "The signing request from $1 is not for that node's kubelet."
  printf '%s\n' 'basicConstraints=critical,CA:FALSE' 'keyUsage=critical,digitalSignature' 'extendedKeyUsage=clientAuth' >"$WORK/extensions"
  openssl x509 -req -days 365 -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -set_serial "0x$(openssl rand -hex 15)" -extfile "$WORK/extensions" <<<"$2"
}

# install_kubelet_certificate PEM: named as kubelet names its own, which it goes on rotating from here.
install_kubelet_certificate() {
  local folder=${KUBELET_CERTIFICATE%/*} file
  file=$folder/kubelet-client-$(date +%Y-%m-%d-%H-%M-%S).pem
  (umask 077 && cat - "$folder/.gpuplane.key" <<<"$1" >"$file")
  sync --data "$file"
  ln -sfn "$file" "$folder/.gpuplane.link"
  mv -fT "$folder/.gpuplane.link" "$KUBELET_CERTIFICATE"
  rm "$folder/.gpuplane.key"
}

# On a control plane, which has the CA's key at hand.
issue_own_kubelet_certificate() {
  local request certificate
  request=$(kubelet_signing_request "$1")
  certificate=$(sign_kubelet_request "$1" "$request")
  install_kubelet_certificate "$certificate"
}

renew_certificate_files() {
  local aside
  aside=/var/lib/gpuplane/set-aside/$(date +%Y%m%dT%H%M%S)-certificates
  install -d -m 0700 "$aside"
  cp -a "$PKI" /etc/kubernetes/*.conf "$aside/"
  say "renewing certificates; the old ones are in $aside"
  touch "$RESTART_OWED"
  kubeadm certs renew all --config /etc/gpuplane/kubeadm-init.yaml --kubeconfig "$WORK/none"
  copy_kubeconfig_for_root
  # kubelet renews its own long before this, unless it was off. With an expired one it does not even start.
  if expires_within $((30 * 86400)) "$KUBELET_CERTIFICATE"; then issue_own_kubelet_certificate "$(uname -n)"; fi
}

# By the pod, since other pods have containers of these names: HAMi's scheduler is a kube-scheduler too.
static_containers() { crictl ps --quiet --label io.kubernetes.pod.namespace=kube-system --label "io.kubernetes.pod.name=$1-$(uname -n)"; }

# With kubelet stopped, nothing comes back half-way, and no back-off delays the start.
stop_static_pods() {
  local name container address interface
  systemctl stop kubelet
  for name in "${STATIC_PODS[@]}"; do
    for container in $(static_containers "$name"); do
      # An API server waits a minute for watches that never end.
      crictl --timeout 60s stop --timeout 10 "$container"
    done
    [[ $name == kube-vip ]] || continue
    # A kube-vip that was killed leaves the address behind.
    address=$(sed -n 's/^controlPlaneEndpoint: "\?\([0-9.]*\).*/\1/p' /etc/gpuplane/kubeadm-init.yaml)
    for interface in $(ip -o -4 address show to "${address:?}/32" | awk '{ print $2 }'); do ip address del "$address/32" dev "$interface"; done
  done
}

start_kubelet_again() {
  systemctl reset-failed kubelet 2>/dev/null || true
  systemctl start kubelet
}

restart_static_pods() {
  say "restarting the control plane's pods"
  undo_with start_kubelet_again
  stop_static_pods
  start_kubelet_again
  undo_with
  rm -f "$RESTART_OWED"
}

static_pods_run() {
  local name
  for name in "${STATIC_PODS[@]}"; do
    [[ -n $(static_containers "$name") ]] || { echo "$name does not run" && return 1; }
  done
}

# serves PORT FILE
serves() { [[ $(served_certificate "$1" | openssl x509 -noout -fingerprint) == "$(openssl x509 -noout -fingerprint -in "$2")" ]]; }

await_renewed_certificates() {
  wait_for 240 "this node's etcd to be healthy" etcd_healthy_at 127.0.0.1
  wait_for 240 "this node's API server to be ready" api_ready
  wait_for 120 "the control plane's pods to run" static_pods_run
  wait_for 30 "etcd to serve its new certificate" serves 2379 "$PKI/etcd/server.crt"
  wait_for 30 "the API server to serve its new certificate" serves 6443 "$PKI/apiserver.crt"
  wait_for 120 "the API to answer at the VIP" vip_ready
}

# Waits for nothing: etcd may have no quorum until the next control plane has been renewed too.
renew_expired() {
  renew_certificate_files
  restart_static_pods
}

# renew_certificates [regardless]: with that word, also while an etcd member is unhealthy.
renew_certificates() {
  take_turn
  if [[ ${1:-} != regardless ]] && ! (wait_for 90 "every etcd member to be healthy, since this one is about to restart" all_members_healthy); then
    release_turn || true
    exit 1
  fi
  # Within the turn, or the address might come back while this node waits for it.
  hand_over_the_address
  renew_certificate_files
  restart_static_pods
  await_renewed_certificates
  end_turn
}
