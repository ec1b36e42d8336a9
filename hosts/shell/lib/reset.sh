# shellcheck shell=bash
# Takes Kubernetes off this host. Callers have decided that it is asked for, and have dealt with etcd's membership.
# needs: lib/observe lib/data-dir lib/files lib/services lib/membership lib/root-kubeconfig

# Marks a clean-up that has begun, so that the next run finishes it although the proof of membership has gone.
CLEANING=$STATE_DIR/cleaning

was_joined_by_us() { [[ -f $STATE_DIR/records/membership || -f $ATTEMPT || -f $CLEANING ]]; }

# Leaves containerd and the programs, ready to join again.
reset_host() {
  local interface link
  say "resetting Kubernetes on $(uname -n)"
  start_unit containerd
  # With a kubeconfig, kubeadm would wait for an API that may be gone.
  kubeadm reset --force --cleanup-tmp-dir --skip-phases remove-etcd-member --kubeconfig "$WORK/none" --cri-socket unix:///run/containerd/containerd.sock
  [[ -z $(crictl ps --quiet) ]] || fail "Containers still run after kubeadm reset. Reboot the host and run again."
  # kube-vip leaves its address behind when it is killed.
  for interface in $(interfaces_with "$API_ADDRESS"); do ip address del "$API_ADDRESS/32" dev "$interface"; done
  for link in cilium_host cilium_vxlan; do
    if [[ -e /sys/class/net/$link ]]; then ip link del "$link"; fi
  done
  ip route flush root "$POD_CIDR"
  if [[ -d /sys/fs/bpf/cilium ]]; then say "reboot $(uname -n) to clear the last of Cilium's filters and routing rules"; fi
  # Without their pins, Cilium's programs leave the root cgroup, and stop rewriting the host's own connections.
  rm -rf /sys/fs/bpf/cilium /sys/fs/bpf/tc/globals/cilium_* /etc/sysctl.d/99-zzz-override_cilium.conf
  rm -rf /var/lib/etcd/member /etc/cni/net.d/* /var/lib/cni /etc/containerd/conf.d/99-nvidia.toml /usr/local/vgpu
  if root_kubeconfig_is_ours; then rm "$ROOT_KUBECONFIG"; fi
  rm -rf "$STATE_DIR"/{records,unfinished}/{membership,kubeconfig} "$STATE_DIR"/owed/*.{uncordon,restart-static-pods} "$STATE_DIR"/{before-drain,last-good,restore} "$ATTEMPT"
}

# Lines of: kind key
recorded_items() { cat /dev/null "$STATE_DIR"/{records,unfinished}/* | awk -F '\t' '$1 == "item" { print $2, $3 }'; }

stop_our_units() {
  local unit
  # Stopping containerd leaves its shims, and one that it has lost track of would stay for good.
  if systemctl is-active --quiet containerd && recorded_items | grep -xF 'running containerd'; then systemctl kill --signal KILL containerd; fi
  for unit in $(recorded_items | sed -n 's|^file /etc/systemd/system/\([^/]*\)$|\1|p'); do
    if [[ $unit != *.mount && -f /etc/systemd/system/$unit ]]; then systemctl disable --now --no-reload "$unit"; fi
  done
}

# The host keeps its name.
remove_our_files() {
  local kind key
  while read -r kind key; do
    case $kind:$key in
      file:/etc/hostname) ;;
      file:* | program:* | containerd_config:*) rm -f "$key" ;;
      block:*) rewrite "$key" - with_block "" ;;
    esac
  done < <(recorded_items)
}

# A mount that is left in one of these is somebody's volume.
empty_folders() {
  local folder
  for folder in "$@"; do
    [[ -d $folder ]] || continue
    ! grep -F " $(readlink -f "$folder")/" /proc/self/mounts || fail "Something is still mounted in $folder. Unmount it or reboot the host, and run again."
    find "$folder/" -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf --one-file-system {} +
  done
}

# After the usual folders have been emptied, which finds any volume that is still mounted in them.
release_data_dir() {
  local name source
  for name in "${DATA_NAMES[@]}"; do
    source=$(data_source "$name")
    [[ $source ]] || continue
    empty_folders "$source"
    systemctl stop "$(data_unit "$name")"
    rm "$MOUNT_UNITS/$(data_unit "$name")"
  done
}

# Also removes all that gpuplane installed, but for backups. Drivers and packages were never ours.
clean_host() {
  local aside images
  images=$(containerd config dump 2>/dev/null | sed -nE "s/^root = ['\"](.*)['\"]$/\1/p") || true
  touch "$CLEANING"
  if [[ -x /usr/local/bin/kubeadm && -f /etc/systemd/system/containerd.service && -n $(kubernetes_traces)$(crictl ps --quiet 2>/dev/null) ]]; then reset_host; fi
  say "removing gpuplane's binaries and files from $(uname -n)"
  stop_our_units
  empty_folders /var/lib/{containerd,kubelet} /etc/kubernetes /var/log/{pods,containers} /opt/cni/bin /usr/local/nvidia/toolkit
  # The site may have moved containerd's root to a folder that holds other things too.
  if [[ $images ]]; then empty_folders "$images"/io.containerd.*; fi
  release_data_dir
  remove_our_files
  rm -rf /etc/gpuplane /usr/local/.gpuplane-*
  if [[ -d /etc/containerd ]]; then find /etc/containerd -depth -type d -empty -delete; fi
  reload_units
  rm -rf "$STATE_DIR"/set-aside/*-certificates
  if [[ -d $STATE_DIR/backups ]]; then
    aside=$STATE_DIR/set-aside/$(date +%Y%m%dT%H%M%S)-backups
    mkdir -p "${aside%/*}"
    mv -T "$STATE_DIR/backups" "$aside"
    say "this host's backups of etcd and of the cluster's keys are now in $aside"
  fi
  find "$STATE_DIR" -mindepth 1 -maxdepth 1 ! -name set-aside ! -name "${CLEANING##*/}" -exec rm -rf {} +
  rm "$CLEANING"
  rmdir "$STATE_DIR" 2>/dev/null || true
}
