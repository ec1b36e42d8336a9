#!/bin/bash
# Stands in for swapon and swapoff: they edit the host's plain-file /proc/swaps and never reach the machine's swap.
set -euo pipefail
verb=$(basename "$0") all=false areas=()

for argument in "$@"; do
  case $argument in
    -a | --all) all=true ;;
    -*) ;;
    *) areas+=("$argument") ;;
  esac
done

active() { awk 'NR > 1 { print $1 }' /proc/swaps; }
is_active() { active | grep -qxF -- "$1"; }

if [[ $verb == swapon ]]; then
  if $all; then
    mapfile -t areas < <(awk '$1 !~ /^#/ && $3 == "swap" && $4 !~ /noauto/ { print $1 }' /etc/fstab)
  elif ((${#areas[@]} == 0)); then
    tail -n +2 /proc/swaps
  fi
  for area in "${areas[@]}"; do
    is_active "$area" || printf '%s\tfile\t\t1048572\t\t0\t\t-2\n' "$area" >>/proc/swaps
  done
else
  if $all; then mapfile -t areas < <(active); fi
  for area in "${areas[@]}"; do
    if ! is_active "$area"; then
      echo "swapoff: $area: swapoff failed: Invalid argument" >&2
      exit 4
    fi
    remaining=$(AREA=$area awk '$1 != ENVIRON["AREA"]' /proc/swaps)
    printf '%s\n' "$remaining" >/proc/swaps
  done
fi
