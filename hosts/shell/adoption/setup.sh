# shellcheck shell=bash
# How a node and its cluster were set up by somebody else. It changes nothing, and no private key leaves the host.
# needs: survey/report lib/observe lib/api lib/encryption

# told LABEL COMMAND...
told() { fact "$1" "$("${@:2}" 2>/dev/null | base64 -w 0)"; }

# asked LABEL KUBECTL-ARGUMENT...: without an answer, a thing that exists would pass for one that does not.
asked() {
  local output
  output=$(KUBE_TIMEOUT=90s kube "${@:2}") || exit 1
  told "$1" echo "$output"
}

kubelet_arguments() { tr '\0' '\n' <"/proc/$(systemctl show --property MainPID --value kubelet)/cmdline"; }

describe_programs() {
  fact version containerd "$(containerd --version | cut -d ' ' -f 3)"
  fact version runc "$(runc --version | sed -n 's/^runc version //p')"
  fact version kubernetes "$(kubelet --version | cut -d ' ' -f 2)"
  fact version crictl "$(crictl --version | cut -d ' ' -f 3)"
  fact version cniPlugins "$(/opt/cni/bin/loopback 2>&1 </dev/null | grep -oE 'v[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)"
  told containerd own_containerd_settings /etc/containerd/config.toml
  told containerd-defaults containerd config default
  told kubelet cat /var/lib/kubelet/config.yaml
  told kubelet-defaults kubeadm config print init-defaults --component-configs KubeletConfiguration
  told kubelet-arguments kubelet_arguments
  told kubeadm-arguments cat /var/lib/kubelet/kubeadm-flags.env
}

# trusted_for URL: the site's own certificates that vouch for it.
trusted_for() {
  local file
  for file in /usr/local/share/ca-certificates/*.crt /etc/pki/ca-trust/source/anchors/*; do
    if curl --disable --silent --output /dev/null --max-time 5 --cacert "$file" --capath /nonexistent "$1"; then openssl x509 -in "$file"; fi
  done
}

describe_surroundings() {
  local file
  for file in /etc/containerd/certs.d/*/hosts.toml; do
    fact registry "$(basename "${file%/*}")" "$(sed -nE "s/^ *\[host\.[\"']([^\"']+).*/\1/p" "$file" | cat - <(sed -nE "s/^ *server *= *[\"']([^\"']+).*/\1/p" "$file") | head -n 1)"
  done
  told hosts cat /etc/hosts
  told resolvers cat /etc/resolv.conf
  ip -o -4 address show | awk '{ print $4 }' | facts address
  cat /dev/null /etc/chron[y].conf /etc/chrony/{chron[y].conf,conf.d/*.conf,sources.d/*.sources} | awk '$1 == "server" { print $2 }' | facts time-server
  if systemctl is-active --quiet firewalld || grep -qsx ENABLED=yes /etc/ufw/ufw.conf; then fact firewall on; fi
  if [[ $(cat /sys/fs/selinux/enforce 2>/dev/null) == 1 ]]; then fact selinux enforcing; fi
  if [[ $MIRROR_CA_WANTED == true ]]; then
    told mirror-ca trusted_for "$(grep -ohE -m 1 'https://[^/"]+' /dev/null /etc/containerd/certs.d/registry.k8s.i[o]/hosts.toml | head -n 1)"
  fi
}

describe_control_plane() {
  local name file
  for name in etcd kube-apiserver kube-controller-manager kube-scheduler kube-vip; do
    told "pod-$name" cat "/etc/kubernetes/manifests/$name.yaml"
  done
  told serving-certificate openssl x509 -in /etc/kubernetes/pki/apiserver.crt
  if [[ ! -s /etc/kubernetes/pki/ca.key ]]; then fact external-ca yes; fi
  file=$(encryption_in_use)
  [[ -f ${file:=$ENCRYPTION} ]] || return 0
  if grep -qw kms "$file"; then fact kms yes; fi
  fact keys "$(grep -oE 'secret: *[^ }]+' "$file" | digest_of)"
}

describe_layers() {
  local crds resource kinds=nodes,daemonsets secret
  asked kubeadm --namespace kube-system get configmap kubeadm-config --ignore-not-found --output 'jsonpath={.data.ClusterConfiguration}'
  asked corefile --namespace kube-system get configmap coredns --ignore-not-found --output 'jsonpath={.data.Corefile}'
  asked releases get secrets --all-namespaces --selector owner=helm,status=deployed --output 'jsonpath={range .items[*]}{.data.release}{"\n"}{end}'
  crds=$(kube get crds --output name) || exit 1
  for resource in "${RESOURCES[@]}"; do
    if grep -qx ".*/$resource" <<<"$crds"; then kinds+=,$resource; fi
  done
  asked objects get "$kinds" --all-namespaces --output json
  asked gateway-api get crd gateways.gateway.networking.k8s.io --ignore-not-found --output \
    'jsonpath={.metadata.annotations.gateway\.networking\.k8s\.io/bundle-version}'
  [[ $kinds == *clusterissuers* ]] || return 0
  secret=$(kube get clusterissuer "$CA_ISSUER" --ignore-not-found --output 'jsonpath={.spec.ca.secretName}') || exit 1
  [[ -z $secret ]] || asked signer --namespace "$CA_NAMESPACE" get secret "$secret" --ignore-not-found --output 'jsonpath={.data.tls\.crt}'
}

describe_setup() {
  shopt -s nullglob
  describe_programs 2>/dev/null
  describe_surroundings
  [[ -f $ADMIN_CONF ]] || return 0
  describe_control_plane
  if $DESCRIBE_CLUSTER; then describe_layers; fi
}
