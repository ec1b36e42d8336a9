# shellcheck shell=bash
# The firewall and SELinux.

SELINUX_CONFIG=/etc/selinux/config

firewalld_on() { systemctl is-active --quiet firewalld || [[ $(observe enabled firewalld) == enabled ]]; }

ufw_on() { command -v ufw >/dev/null && [[ $(ufw status) == "Status: active"* ]]; }

observe_firewall() {
  if firewalld_on; then echo "firewalld is on"; elif ufw_on; then echo "ufw is on"; else echo off; fi
}

disable_firewall() {
  track firewall firewall
  if firewalld_on; then
    say "turning firewalld off"
    systemctl disable --no-reload firewalld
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
