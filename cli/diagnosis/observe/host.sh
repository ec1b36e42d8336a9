# shellcheck shell=bash
# What a host knows without the API. It changes nothing.

# basics IMAGE-FOLDER
basics() {
  local unit folder port
  fact now "$(date +%s)"
  for unit in containerd kubelet; do fact service "$unit" "$(systemctl is-active "$unit")"; done
  ip -o -4 address show | awk '{ sub(/\/.*/, "", $4); print $4 }' | facts address
  for folder in /var/lib/kubelet "$1" /var/lib/etcd; do
    if [[ -d $folder ]]; then fact disk "$folder" "$(df --output=pcent "$folder" | tail -n 1 | tr -dc 0-9)"; fi
  done
  if [[ -c /dev/nvidiactl ]]; then fact device nvidia; fi
  if compgen -G '/dev/infiniband/uverbs*' >/dev/null; then fact device rdma; fi
  for port in /sys/class/infiniband/*/ports/*; do
    if grep -qs ACTIVE "$port/state" && grep -qs '[1-9a-f]' "$port"/gids/*; then fact device rdma-port; fi
  done
  # HAMi adds its version to the name.
  if compgen -G '/usr/local/vgpu/libvgpu.so*' >/dev/null; then fact libvgpu yes; fi
  if [[ -f $POD_RESOLV_CONF ]]; then fact resolver yes; fi
}

# The last error of a service that keeps failing. One that was simply stopped has none.
service_error() {
  [[ $(systemctl is-active "$1") =~ ^(failed|activating)$ ]] || return 0
  journalctl --unit "$1" --lines 200 --output cat --no-pager |
    grep -E '^[EF][0-9]{4} |level=fatal|^(containerd|[Ee]rror): |Failed (to|at)' | tail -n 1
}

# The cards that NVIDIA's driver holds, those that it answers for, and its faults since the boot.
cards() {
  local device
  for device in /sys/bus/pci/devices/*; do
    if [[ $(readlink "$device/driver") == */nvidia && $(<"$device/class") == 0x03* ]]; then fact held "${device##*/}"; fi
  done
  # It fails when one card is lost, and still lists the others.
  nvidia-smi --query-gpu=index,pci.bus_id --format=csv,noheader | facts listed
  # The others are a program's own errors, by NVIDIA's catalogue.
  journalctl --dmesg --lines 20000 --output cat --no-pager | grep -o 'Xid (PCI:.*' |
    grep -vE '^[^)]*\): (13|31|43|45|68|109),' | tail -n 200 | cut -c 1-160 | facts xid
  return 0
}

# reaches NAME PORT
reaches() {
  local address
  address=$(getent ahostsv4 "$1" | awk 'NR == 1 { print $1 }')
  if [[ -z $address ]]; then
    echo "the name $1 does not resolve"
    return 1
  fi
  timeout "$PROBE_SECONDS" bash -c ": </dev/tcp/$address/$2" 2>/dev/null && return 0
  echo "nothing answers at $address:$2"
  return 1
}

# For each name: running, stopped with the end of its log, or missing.
static_pods() {
  local name log
  for name; do
    if [[ ! -f /etc/kubernetes/manifests/$name.yaml ]]; then
      fact static "$name" missing
    elif [[ -n $(crictl --timeout "${PROBE_SECONDS}s" ps --quiet --name "^$name\$" --label io.kubernetes.pod.namespace=kube-system) ]]; then
      fact static "$name" running
    else
      log=$(find /var/log/pods/kube-system_"$name"-* -name '*.log' -printf '%T@ %p\n' | sort -n | tail -n 1)
      fact static "$name" stopped "$(static_pod_error "$name" "${log#* }" | tr '\t' ' ')"
    fi
  done
}

# One that never started has no log, and only kubelet knows why.
static_pod_error() {
  if [[ -s $2 ]]; then
    tail -n 1 "$2" | cut -d ' ' -f 4-
  else
    journalctl --unit kubelet --lines 500 --output cat --no-pager | grep "^E.*$1" | tail -n 1
  fi
}

backups() {
  find /var/lib/gpuplane/backups -maxdepth 1 -name '*.tar.gz' -printf '%Ts\n' 2>/dev/null | sort -n | tail -n 1 | facts last
  if systemctl is-failed --quiet gpuplane-backup.service; then fact failed yes; fi
}
