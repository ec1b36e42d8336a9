#!/bin/bash
# Gives a sandbox host the devices of a real server. It runs inside the host at every boot, before init.
# Usage: fake-hardware.sh GPU_MODEL|none RDMA_VENDOR|none
#
# A test breaks the hardware by editing these, and a reboot repairs it:
#   /sys/bus/pci/devices/*/driver       the driver that holds a device
#   /sys/bus/pci/devices/*/bnxt_en.*    there if the firmware has RoCE
#   /proc/driver/nvidia/version         the loaded NVIDIA module
#   /etc/fake-hardware/library-version  the version of NVIDIA's libraries
#   /etc/fake-hardware/modules          the modules that modprobe finds
#   /sys/class/dmi/id/product_uuid
# A GPU whose PCI address is a line of /etc/fake-hardware/unplugged is missing from the next boot on.
set -euo pipefail
shopt -s nullglob
gpu=$1 rdma=$2

readonly state=/etc/fake-hardware pci=/sys/bus/pci/devices driver_version=580.95.05

if ! grep -qz '^container=' /proc/1/environ; then
  echo "fake-hardware.sh hides this system's devices, so it runs only inside a sandbox host." >&2
  exit 1
fi

cover() { mount -t tmpfs -o mode=755 fake-hardware "$1"; }

# sysfs takes no new entries, so a folder is rebuilt on a tmpfs and then put in its place.
cover_classes() {
  local stage=$state/stage class
  mkdir -p "$stage"
  cover "$stage"
  for class in /sys/class/*; do
    case ${class##*/} in infiniband | dmi) continue ;; esac
    mkdir "$stage/${class##*/}"
    mount --bind "$class" "$stage/${class##*/}"
  done
  mkdir -p "$stage/infiniband" "$stage/dmi/id"
  mount --rbind "$stage" /sys/class
  # Private first, or the unmount would reach the copy too.
  mount --make-rprivate "$stage"
  umount --lazy "$stage"

  [[ -s $state/product_uuid ]] || cat /proc/sys/kernel/random/uuid >"$state/product_uuid"
  cp "$state/product_uuid" /sys/class/dmi/id/product_uuid
}

cover_modules() {
  local modules=(/sys/module/*) hashsize=/sys/module/nf_conntrack/parameters/hashsize size module
  size=$(cat "$hashsize" 2>/dev/null || echo 262144)
  cover /sys/module
  for module in "${!modules[@]}"; do
    case ${modules[module]##*/} in nvidia* | nouveau | nova* | ib_* | rdma_* | bnxt_* | mlx5_*) unset 'modules[module]' ;; esac
  done
  mkdir -p "${modules[@]}" /sys/module/{overlay,br_netfilter} "${hashsize%/*}"
  echo "$size" >"$hashsize"
}

# add_device ADDRESS VENDOR DEVICE CLASS DRIVER
add_device() {
  mkdir "$pci/$1"
  echo "0x$2" | tee "$pci/$1/vendor" >"$pci/$1/subsystem_vendor"
  echo "0x$3" | tee "$pci/$1/device" >"$pci/$1/subsystem_device"
  echo "0x$4" >"$pci/$1/class"
  ln -s "../../../bus/pci/drivers/$5" "$pci/$1/driver"
}

install_modprobe() {
  printf '%s\n' overlay br_netfilter rdma_ucm ib_umad ib_uverbs bnxt_re mlx5_ib >"$state/modules"
  mkdir -p /usr/local/sbin
  cat >/usr/local/sbin/modprobe <<'STUB'
#!/bin/bash
# Stands in for modprobe: a sandbox host cannot load modules.
shopt -s nullglob
action=load all=false names=()
for word; do
  case $word in
    --dry-run) action=find ;;
    auxiliary:bnxt_en.rdma) exec grep -xF bnxt_re /etc/fake-hardware/modules ;;
    --remove) action=remove ;;
    --all) all=true ;;
    --*) ;;
    -*)
      [[ $word == *r* ]] && action=remove
      [[ $word == *n* ]] && action=find
      [[ $word == *a* ]] && all=true
      ;;
    *) names+=("${word//-/_}") ;;
  esac
done
# Without --all, the real one takes further words for the first module's parameters.
$all || [[ $action == remove ]] || names=("${names[@]:0:1}")

status=0
for name in "${names[@]}"; do
  case $name in bnxt_re) vendor=0x14e4 prefix=bnxt_re ;; mlx5_ib) vendor=0x15b3 prefix=mlx5_ ;; *) vendor=none prefix=none ;; esac
  if [[ $action == remove ]]; then
    rm -rf "/sys/module/$name" /sys/class/infiniband/"$prefix"* /sys/bus/pci/devices/*/infiniband/"$prefix"*
  elif [[ -d /sys/module/$name ]]; then
    continue
  elif ! grep -qxF "$name" /etc/fake-hardware/modules; then
    echo "modprobe: FATAL: Module $name not found in directory /lib/modules/$(uname -r)" >&2
    status=1
  elif [[ $action == load ]]; then
    mkdir "/sys/module/$name" || status=1
    for device in /sys/bus/pci/devices/*; do
      [[ $(<"$device/vendor") == "$vendor" ]] || continue
      [[ $name != bnxt_re || -d $device/bnxt_en.rdma.0 ]] || continue
      mkdir -p "$device/infiniband/${prefix}0" "/sys/class/infiniband/${prefix}0"
      ln -sfn "$device" "/sys/class/infiniband/${prefix}0/device"
    done
  fi
done
exit $status
STUB
  chmod 755 /usr/local/sbin/modprobe
}

install_nvidia_smi() {
  cat >/usr/bin/nvidia-smi <<'STUB'
#!/bin/bash
# Stands in for nvidia-smi: it answers from the fake devices, with the real one's failures.
shopt -s nullglob
state=/etc/fake-hardware
library=$(<$state/library-version) name=$(<$state/gpu-name) capability=$(<$state/compute-capability)

if [[ ! -r /proc/driver/nvidia/version ]]; then
  echo "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
  exit 9
fi
if ! grep -qF " $library " /proc/driver/nvidia/version; then
  printf 'Failed to initialize NVML: Driver/library version mismatch\nNVML library version: %s\n' "${library%.*}"
  exit 18
fi
gpus=()
for device in /sys/bus/pci/devices/*; do
  [[ $(<"$device/class") == 0x0302* && $(readlink "$device/driver") == */nvidia ]] && gpus+=("${device##*/}")
done
if ((${capability%.*} >= 10)) && ! grep -q 'Open Kernel Module' /proc/driver/nvidia/version; then gpus=(); fi
if ((${#gpus[@]} == 0)); then
  echo "No devices were found"
  exit 6
fi

fields=()
for word; do [[ $word == --query-gpu=* ]] && IFS=, read -ra fields <<<"${word#*=}"; done
case $capability in
  9.*) memory=143771 ;;
  10.*) memory=275040 ;;
  *) memory=46068 ;;
esac
[[ $* == *nounits* ]] || memory+=" MiB"
fabric_state="In Progress" fabric_status="[N/A]"
[[ -d /run/nvidia-fabricmanager ]] && fabric_state=Completed fabric_status=Success
[[ -e $state/pcie-only ]] && fabric_state="[N/A]" fabric_status="[N/A]"

for index in "${!gpus[@]}"; do
  line=""
  for field in "${fields[@]}"; do
    case $field in
      index) line+=", $index" ;;
      name) line+=", $name" ;;
      pci.bus_id) line+=", 0000${gpus[index]^^}" ;;
      driver_version) line+=", $library" ;;
      memory.total) line+=", $memory" ;;
      compute_cap) line+=", $capability" ;;
      fabric.state) line+=", $fabric_state" ;;
      fabric.status) line+=", $fabric_status" ;;
      *)
        echo "Field \"$field\" is not a valid field to query."
        exit 2
        ;;
    esac
  done
  if [[ $line ]]; then echo "${line#, }"; else echo "GPU $index: $name"; fi
done
STUB
  chmod 755 /usr/bin/nvidia-smi
}

# install_unit NAME enabled|disabled [CONDITION]. Only the first boot enables, so that a host keeps what was done to it.
install_unit() {
  local unit=/usr/lib/systemd/system/$1.service
  [[ ! -e $unit ]] || return 0
  printf '%s\n' "[Unit]" "Description=Stand-in for $1" "[Service]" Type=oneshot RemainAfterExit=yes \
    "RuntimeDirectory=$1" "ExecStart=/usr/bin/test ${3:-1}" "[Install]" WantedBy=multi-user.target >"$unit"
  if [[ $2 == enabled ]]; then
    mkdir -p /etc/systemd/system/multi-user.target.wants
    ln -sf "$unit" /etc/systemd/system/multi-user.target.wants/
  else
    # systemd's first boot enables every unit that no preset speaks against.
    mkdir -p /usr/lib/systemd/system-preset
    echo "disable $1.service" >"/usr/lib/systemd/system-preset/10-$1.preset"
  fi
}

add_gpus() {
  local domain=0000 device=26b9 capability=8.9 bus
  rm -f "$state/pcie-only"
  case ${gpu,,} in
    h100 | h200)
      device=2335 capability=9.0
      for bus in 05 06 07 08; do add_device "0000:$bus:00.0" 10de 22a3 068000 nvidia-nvswitch; done
      install_unit nvidia-fabricmanager enabled
      ;;
    b200 | b300)
      domain=0001 device=3182 capability=10.3
      mkdir -p /opt/nvidia/nvlsm/sbin /sys/module/ib_umad
      ln -sf /usr/bin/true /opt/nvidia/nvlsm/sbin/nvlsm
      install_unit nvidia-fabricmanager enabled "-x /opt/nvidia/nvlsm/sbin/nvlsm -a -d /sys/module/ib_umad"
      ;;
    *) touch "$state/pcie-only" ;;
  esac
  for bus in 19 3b 4c 5d 9b bb cb db; do
    grep -qsxF "$domain:$bus:00.0" "$state/unplugged" || add_device "$domain:$bus:00.0" 10de "$device" 030200 nvidia
  done

  mkdir -p /proc/driver/nvidia /sys/module/nvidia{,_uvm}
  echo "$driver_version" | tee /sys/module/nvidia/version >"$state/library-version"
  echo "NVRM version: NVIDIA UNIX Open Kernel Module for $(uname -m)  $driver_version  Release Build" >/proc/driver/nvidia/version
  echo "NVIDIA ${gpu^^}" >"$state/gpu-name"
  echo "$capability" >"$state/compute-capability"
  install_nvidia_smi
  install_unit nvidia-persistenced disabled
}

# Empty ones: the real packages would bring udev, and there is no card for them to drive.
list_rdma_packages() {
  local package
  for package in rdma-core ibverbs-providers; do
    [[ ! -e /var/lib/dpkg/info/$package.list ]] || continue
    printf 'Package: %s\nStatus: install ok installed\nArchitecture: all\nVersion: 0\nMaintainer: none\nDescription: fake\n\n' "$package" >>/var/lib/dpkg/status
    touch "/var/lib/dpkg/info/$package.list"
  done
}

# The RDMA half of the driver is left unloaded, as on a host that nobody has prepared.
add_rdma_nic() {
  local address=0000:e1:00.0 link
  case $rdma in
    14e4) add_device "$address" 14e4 16d7 020000 bnxt_en && mkdir "$pci/$address/bnxt_en.rdma.0" ;;
    15b3) add_device "$address" 15b3 1021 020000 mlx5_core ;;
    *) add_device "$address" "$rdma" 0001 020000 unknown ;;
  esac
  for link in /sys/class/net/*; do
    [[ ${link##*/} == lo ]] || mkdir -p "$pci/$address/net/${link##*/}"
  done
}

# systemd-modules-load does not run in a container.
load_listed_modules() {
  local file module
  for file in /etc/modules-load.d/*.conf; do
    [[ -r $file ]] || continue
    while read -r module _; do
      [[ $module != [a-z]* ]] || /usr/local/sbin/modprobe "$module" || true
    done <"$file"
  done
}

mkdir -p "$state"
cover "$pci"
cover /proc/driver
cover_classes
cover_modules
install_modprobe
add_device 0000:00:00.0 8086 09a2 060000 none
[[ $gpu == none ]] || add_gpus
[[ $rdma == none ]] || add_rdma_nic
[[ $rdma == none ]] || list_rdma_packages
load_listed_modules

# The RDMA plugin's pod sees the host's /dev, and not its fake /sys.
mkdir -p /dev/fake-pci
mount --bind "$pci" /dev/fake-pci
