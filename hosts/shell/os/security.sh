# shellcheck shell=bash
# The firewall and SELinux.
# needs: lib/observe lib/files lib/record os/family

SELINUX_CONFIG=/etc/selinux/config
HAMI_TMPFILES=/etc/tmpfiles.d/gpuplane-hami.conf
RUNTIME_PATHS=(/usr/local/bin /usr/local/sbin /etc/containerd)

firewalld_on() { systemctl is-active --quiet firewalld || [[ $(observe enabled firewalld) == enabled ]]; }

ufw_on() { command -v ufw >/dev/null && [[ $(ufw status) == "Status: active"* ]]; }

observe_firewall() {
  if firewalld_on; then echo "firewalld is on"; elif ufw_on; then echo "ufw is on"; else echo off; fi
}

disable_firewall() {
  track firewall firewall
  if firewalld_on; then
    say "turning firewalld off"
    systemctl disable --root=/ firewalld
    systemctl stop firewalld
  fi
  if ufw_on; then
    say "turning ufw off"
    ufw disable
  fi
}

selinux_mode() { if command -v getenforce >/dev/null; then getenforce | tr '[:upper:]' '[:lower:]'; else echo disabled; fi; }

observe_selinux() { echo "$(selinux_mode) now, $(sed -n 's/^SELINUX=//p' "$SELINUX_CONFIG") at boot"; }

# Where SELinux is disabled it stays so: turning it on needs a relabel and a reboot.
set_selinux_mode() {
  [[ $(selinux_mode) != disabled ]] || return 0
  track selinux SELinux
  rewrite "$SELINUX_CONFIG" - sed -E "s/^SELINUX=.*/SELINUX=$1/"
  [[ $(selinux_mode) == "$1" ]] || setenforce "$1"
}

# The key is FOLDER=TYPE. Both must hold: the rule, for the next relabelling, and the label that the folder has now.
observe_label() {
  local folder=${1%=*} wanted=":${1#*=}:s0"
  if [[ $(matchpathcon -n "$folder") != *"$wanted" ]]; then
    echo "no rule"
  elif [[ $(stat -c %C "$folder") != *"$wanted" ]]; then
    echo "not labelled"
  else
    echo labelled
  fi
}

observe_boolean() { getsebool "$1"; }

# Without the policy no container starts, so unlike our other packages these are a must.
install_container_policy() {
  local package path missing=()
  for package in container-selinux policycoreutils-python-utils; do
    family installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]})); then
    owe relabel
    family install "${missing[@]}" ||
      fail "os.selinux: enforcing needs ${missing[*]}, which this host's repositories did not give. Install them, or use permissive."
  fi
  # Whatever was installed before the policy has the labels of its folder.
  if is_owed relabel; then
    for path in "${RUNTIME_PATHS[@]}" "$IMAGE_FOLDER"; do restorecon -R -i "$path"; done
    settle relabel true
  fi
}

label_folder() {
  local folder=${1%=*} type=${1#*=}
  local rule=(--type "$type" --range s0 "$folder(/.*)?")
  track label "$1"
  if [[ $(observe label "$1") == "no rule" ]]; then
    say "labelling $folder as $type"
    semanage fcontext --add "${rule[@]}" || semanage fcontext --modify "${rule[@]}"
  fi
  [[ $(observe label "$1") != labelled ]] || return 0
  # What is made in it later takes its type. etcd wants its folder private.
  if [[ $folder == */etcd ]]; then install -d -m 0700 "$folder"; else mkdir -p "$folder"; fi
  # -F also takes off the categories of the pod that made a file.
  restorecon -R -F "$folder"
  [[ $(observe label "$1") == labelled ]] || fail "$folder did not take the SELinux type $type, so pods could not use it."
}

# Comes before the mode is set: a host that enforces without these labels stops its own control plane.
confine_containers() {
  local entry
  [[ $SELINUX_MODE == enforcing && $(selinux_mode) != disabled ]] || return 0
  install_container_policy
  if [[ -f $HAMI_TMPFILES ]]; then systemd-tmpfiles --create "$HAMI_TMPFILES"; fi
  for entry in "${SELINUX_LABELS[@]}"; do label_folder "$entry"; done
  for entry in "${SELINUX_BOOLEANS[@]}"; do
    track boolean "$entry"
    [[ $(observe boolean "$entry") == *"> on" ]] || setsebool -P "$entry" on
  done
}
