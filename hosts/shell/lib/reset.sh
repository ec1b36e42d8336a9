# shellcheck shell=bash
# Takes Kubernetes off this host. Callers have decided that it is asked for, and have dealt with etcd's membership.

reset_host() {
  local interface link
  say "resetting Kubernetes on $(uname -n)"
  start_unit containerd
  # With a kubeconfig, kubeadm would wait for an API that may be gone.
  kubeadm reset --force --skip-phases remove-etcd-member --kubeconfig "$WORK/none" --cri-socket unix:///run/containerd/containerd.sock
  [[ -z $(crictl ps --quiet) ]] || fail "Containers still run after kubeadm reset. Reboot the host and run again."
  # kube-vip leaves its address behind when it is killed.
  for interface in $(interfaces_with "$API_ADDRESS"); do ip address del "$API_ADDRESS/32" dev "$interface"; done
  for link in cilium_host cilium_vxlan; do
    if [[ -e /sys/class/net/$link ]]; then ip link del "$link"; fi
  done
  ip route flush root "$POD_CIDR"
  rm -rf /var/lib/etcd/member /etc/cni/net.d/* /var/lib/cni /etc/containerd/conf.d/99-nvidia.toml /usr/local/vgpu
  rm -f "$STATE_DIR"/records/{membership,kubeconfig} "$STATE_DIR"/owed/*.uncordon "$ATTEMPT"
}
