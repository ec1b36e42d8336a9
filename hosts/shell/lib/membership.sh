# shellcheck shell=bash
# Whether this host belongs to a cluster.
# needs: lib/observe lib/api

# Written just before kubeadm init or join, and removed when that has succeeded.
ATTEMPT=$STATE_DIR/attempt
CLUSTER_CA=/etc/kubernetes/pki/ca.crt
ATTEMPT_SECONDS=1800

kubernetes_traces() {
  local path
  for path in /etc/kubernetes/*.conf /etc/kubernetes/manifests/*.yaml "$CLUSTER_CA" /var/lib/etcd/member; do
    if [[ -e $path ]]; then echo "$path"; fi
  done
}

# A CA that came long after the mark is from somebody's later kubeadm run.
attempt_is_ours() {
  [[ -f $ATTEMPT ]] || return 1
  [[ ! -f $CLUSTER_CA ]] || (($(stat -c %Y "$CLUSTER_CA") - $(stat -c %Y "$ATTEMPT") < ATTEMPT_SECONDS))
}

# CoreDNS is init's last phase. A cluster that has it may be in use, and is never started over.
init_has_finished() {
  grep -qx init "$ATTEMPT" && [[ -f $ADMIN_CONF ]] && KUBE_TIMEOUT=5s kube --namespace kube-system get service kube-dns >/dev/null 2>&1
}

# Prints blank, unfinished, member or leftovers.
membership() {
  if attempt_is_ours && ! init_has_finished; then
    echo unfinished
  elif [[ -z $(kubernetes_traces) ]]; then
    echo blank
  elif [[ -f /etc/kubernetes/kubelet.conf && -f $CLUSTER_CA ]]; then
    echo member
  else
    echo leftovers
  fi
}

# The interface that holds exactly this address.
interfaces_with() { ip -o -4 address show | awk -v address="$1" '{ split($4, cidr, "/") } cidr[1] == address { print $2 }'; }
