#!/bin/bash
# The baseline B: a cluster from bare hosts with no check, no record and no second try.
# Usage: baseline.sh FOLDER HOST...
# FOLDER holds ssh_config, settings.sh and the output of `gpuplane render` in rendered/. The first host runs init.
set -euo pipefail
folder=$1 first=$2
shift 2
here=$(cd "$(dirname "$0")" && pwd)

on() { ssh -F "$folder/ssh_config" "$@"; }

prepare() {
  tar --create --transform 's|^etc/hosts$|etc/hosts.block|' --directory "$folder/rendered/hosts/$1" etc \
    --directory "$folder" settings.sh --directory "$here" host.sh |
    on "$1" 'tar --extract --no-overwrite-dir --directory / && bash /host.sh prepare'
}

declare -A preparing
for host in "$@"; do
  prepare "$host" &
  preparing[$host]=$!
done
prepare "$first"
ticket=$(on "$first" bash /host.sh init </dev/null)

# The control planes join side by side too. etcd takes one learner at a time, but kubeadm asks until it is let in.
joining=()
for host in "$@"; do
  wait "${preparing[$host]}"
  on "$host" bash /host.sh join <<<"$ticket" &
  joining+=($!)
done
for job in "${joining[@]}"; do wait "$job"; done
