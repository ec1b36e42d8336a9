# shellcheck shell=bash
# Swap, from every source that can bring it back at boot.
# needs: lib/files lib/record

FSTAB=/etc/fstab
PROC_SWAPS=/proc/swaps

active_swap() { awk 'NR > 1 { print $1 }' "$PROC_SWAPS"; }

fstab_swap() { [[ ! -f $FSTAB ]] || awk '$1 !~ /^#/ && $3 == "swap" { print $1 }' "$FSTAB"; }

# Lines of: unit state. Generated units are those of zram-generator and of GPT auto-discovery.
swap_units() {
  { systemctl list-unit-files --no-legend --no-pager '*.swap' zramswap.service zram-config.service dphys-swapfile.service || true; } |
    awk '$2 == "enabled" || $2 == "generated" { print $1, $2 }'
}

observe_swap() {
  local sources
  sources=$({ active_swap && fstab_swap && swap_units | cut -d ' ' -f 1; } | sort -u | tr '\n' ' ')
  if [[ -z $sources ]]; then echo off; else echo "on: ${sources% }"; fi
}

without_swap_lines() { awk '$1 !~ /^#/ && $3 == "swap" { $0 = "# off for kubelet: " $0 } { print }'; }

turn_swap_off() {
  local unit state
  track swap swap
  if [[ -n $(fstab_swap) ]]; then rewrite "$FSTAB" - without_swap_lines; fi
  while read -r unit state; do
    say "turning off $unit"
    if [[ $state == enabled ]]; then systemctl disable --root=/ -- "$unit"; else systemctl mask --root=/ -- "$unit"; fi
  done < <(swap_units)
  if [[ -n $(active_swap) ]]; then
    say "turning swap off"
    swapoff --all
  fi
}
