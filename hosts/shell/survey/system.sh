# shellcheck shell=bash
# needs: survey/report lib/data-dir

survey_system() {
  fact uname "$(uname -m)" "$(uname -r)"
  fact cpus "$(nproc)"
  if [[ -r /etc/os-release ]]; then file_facts os /etc/os-release; else file_facts os /usr/lib/os-release; fi
  grep '^MemTotal:' /proc/meminfo | facts memory
  file_facts machine-id /etc/machine-id
  file_facts product-uuid /sys/class/dmi/id/product_uuid
  file_facts cgroup-controllers /sys/fs/cgroup/cgroup.controllers
  if [[ -d /run/systemd/system ]]; then fact systemd; fi
  if have chronyd; then fact chrony; fi
  fact libc "$(getconf GNU_LIBC_VERSION)"
}

# survey_edited_files FOLDER OUR-RESOLVER: only those that a step would write.
survey_edited_files() {
  local files=("$1"/{hosts,hostname})
  if [[ -e $1/resolv.conf ]] && ! cmp -s "$1/resolv.conf" "$2"; then fact owners-resolver; else files+=("$1/resolv.conf"); fi
  if awk '$1 !~ /^#/ && $3 == "swap"' "$1/fstab" | grep -q .; then files+=("$1/fstab"); fi
  lsattr -d "${files[@]}" | facts attributes
}

survey_time_sync() { fact synchronised "$(briefly timedatectl show --property NTPSynchronized --value)"; }

survey_tools() {
  local tool
  for tool; do have "$tool" || fact missing-tool "$tool"; done
}

# survey_sysctls FOLDER NAME...
survey_sysctls() {
  local name path
  for name in "${@:2}"; do
    if [[ $name == */* ]]; then path=$1/$name; else path=$1/${name//.//}; fi
    [[ -f $path ]] || fact missing-sysctl "$name"
  done
}

survey_named_files() {
  local path
  for path; do [[ -f $path ]] || fact missing-file "$path"; done
}

# A built-in module without parameters has no folder in /sys/module.
module_is_loaded() {
  case $1 in
    overlay) grep -qw overlay /proc/filesystems ;;
    br_netfilter) [[ -d /proc/sys/net/bridge ]] ;;
    nf_conntrack) [[ -e /proc/sys/net/netfilter/nf_conntrack_max ]] ;;
    *) false ;;
  esac || [[ -d /sys/module/$1 ]]
}

survey_modules() {
  local module
  for module; do
    if module_is_loaded "$module"; then
      fact module "$module" loaded
    elif briefly modprobe --dry-run "$module" >/dev/null; then
      fact module "$module" available
    else
      fact module "$module" missing
    fi
  done
}

survey_units() {
  briefly systemctl show --property=Id,LoadState,ActiveState,UnitFileState -- "$@" | facts unit
}

survey_disks() {
  local path existing usage
  for path; do
    existing=$(nearest_existing "$path")
    usage=$(briefly df -Pk "$existing")
    fact disk "$path" "${usage##*$'\n'}" "$(briefly findmnt --noheadings --output OPTIONS --target "$existing" | tail -n 1)"
  done
}

survey_data_dir() {
  local name
  for name in "${DATA_NAMES[@]}"; do fact data-folder "$name" "$(data_state "$name" "$1")" "$(data_source "$name")"; done
}

# Small synchronous writes, as etcd's log makes them. The file loses its name at once, so that nothing can be left.
survey_disk_latency() {
  local file descriptor report writes=20
  file=$(mktemp "$(nearest_existing "$1")/.gpuplane-latency.XXXXXX") || return
  exec {descriptor}>"$file"
  rm -f "$file"
  # By dd's own clock: on a busy host, starting it takes longer than all the writes.
  report=$(LC_ALL=C timeout --kill-after=1 5 dd if=/dev/zero of="/proc/self/fd/$descriptor" bs=2300 count=$writes oflag=dsync 2>&1)
  case $? in
    0) fact disk-latency "$(awk '/ copied, / { sub(/.* copied, /, ""); print $1 * 1000 }' <<<"$report")" $writes ;;
    124 | 137) fact disk-latency 5000 $writes ;;
  esac
  exec {descriptor}>&-
}
