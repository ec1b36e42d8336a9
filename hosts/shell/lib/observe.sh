# shellcheck shell=bash
# How each kind of managed thing looks now, in one line. A step records this, and the survey compares.

STATE_DIR=/var/lib/gpuplane
BLOCK_BEGIN='# BEGIN gpuplane: edits between these lines are undone'
BLOCK_END='# END gpuplane'

# observe KIND KEY
observe() { "observe_$1" "$2" 2>/dev/null </dev/null || true; }

digest_of() { sha256sum | cut -d ' ' -f 1; }

observe_file() {
  if [[ -f $1 ]]; then echo "$(stat -c '%a:%u' "$1"):$(digest_of <"$1")"; else echo missing; fi
}

observe_program() { observe_file "$1"; }

# Any write, rename or change of mode moves one of these. Programs are hundreds of megabytes, so a survey reads only those whose stamp has.
stamp_of() { [[ ! -L $1 ]] && stat -c '%i:%s:%.9Y:%.9Z' "$1" 2>/dev/null; }

# A file that is somebody else's to write; we only need to notice.
observe_watched() { observe_file "$1"; }

observe_present() { if [[ -e $1 ]]; then echo present; else echo missing; fi; }

observe_folder() {
  local mode
  mode=$(stat --dereference -c '%u:%a' "$1") || mode=missing
  if [[ $mode =~ ^$EUID:7[0145][0145]$ ]]; then echo "root's"; else echo "$mode"; fi
}

observe_block() {
  if grep -qxF "$BLOCK_BEGIN" "$1"; then
    awk -v begin="$BLOCK_BEGIN" -v end="$BLOCK_END" '$0 == begin { on = 1 } on { print } $0 == end { on = 0 }' "$1" | digest_of
  else
    echo missing
  fi
}

sysctl_path() { if [[ $1 == */* ]]; then echo "/proc/sys/$1"; else echo "/proc/sys/${1//.//}"; fi; }

observe_sysctl() { tr -s '\t ' ' ' <"$(sysctl_path "$1")" || echo missing; }

# The key is NAME>=FLOOR: a larger value is as good.
observe_floor() {
  local value
  value=$(observe_sysctl "${1%>=*}")
  if [[ $value =~ ^[0-9]+$ ]] && ((value >= ${1#*>=})); then echo enough; else echo "$value"; fi
}

observe_enabled() { systemctl is-enabled "$1"; }

observe_running() { systemctl is-active "$1"; }

# kubelet has nothing to run with until the node has joined.
observe_kubelet() { if [[ -f /etc/kubernetes/kubelet.conf ]]; then observe_running "$1"; else echo active; fi; }

observe_hostname() { uname -n; }

module_loaded() {
  case $1 in
    overlay) grep -qw overlay /proc/filesystems ;;
    br_netfilter) [[ -d /proc/sys/net/bridge ]] ;;
    *) [[ -d /sys/module/$1 ]] ;;
  esac
}

observe_module() { if module_loaded "$1"; then echo loaded; else echo "not loaded"; fi; }

# NVIDIA's toolkit saves the file again in its own layout, without comments and with its own imports line.
# That is still our file as long as containerd reads the same settings from it.
observe_containerd_config() {
  local ours=$STATE_DIR/containerd-config.toml
  if [[ ! -f $1 ]]; then
    echo missing
  elif cmp -s "$1" "$ours" || { ! grep -q '^[[:space:]]*#' "$1" && same_containerd_settings "$1" "$ours"; }; then
    echo ours
  else
    echo changed
  fi
}

# Without the drop-ins: NVIDIA's is a copy of the whole runtime table, and would hide any change to that.
own_containerd_settings() {
  containerd --config <(sed 's#/etc/containerd/conf.d/#/nonexistent/#g' "$1") config dump | grep -v '^imports'
}

same_containerd_settings() {
  local first second
  grep -qF /etc/containerd/conf.d/ "$1" &&
    first=$(own_containerd_settings "$1") &&
    second=$(own_containerd_settings "$2") &&
    [[ $first == "$second" ]]
}
