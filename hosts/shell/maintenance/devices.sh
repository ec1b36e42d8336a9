# shellcheck shell=bash
# What a node has to have again after its maintenance. Each thing is one line, worded for the report of its loss.
# needs: lib/files maintenance/state

PCI_DEVICES=/sys/bus/pci/devices
DRIVER_LINE="an answer from NVIDIA's driver"

# By PCI address, since a new driver may name things differently.
list_cards() {
  local device port
  for device in "$PCI_DEVICES"/*; do
    if [[ $(<"$device/vendor") == 0x10de ]]; then echo "the card at ${device##*/}"; fi
    compgen -G "$device/infiniband/*" >/dev/null || continue
    echo "the RDMA device at ${device##*/}"
    for port in "$device"/infiniband/*/ports/*; do
      if grep -qsw ACTIVE "$port/state"; then echo "the link of RDMA port ${port##*/} at ${device##*/}"; fi
    done
  done
}

ask_driver() { timeout --kill-after=1 60 nvidia-smi --query-gpu="$1" --format=csv,noheader; }

list_gpus() {
  : >"$WORK/driver"
  $HAS_GPU && ask_driver pci.bus_id >"$WORK/driver" 2>&1 || return 0
  echo "$DRIVER_LINE"
  sed -nE 's/^[0-9A-F]{4}([0-9A-F:.]+)$/the GPU at \L\1/p' "$WORK/driver"
  # A fabric manager of another version than the driver does not start, and the GPUs then run nothing.
  { ask_driver pci.bus_id,fabric.state,fabric.status 2>/dev/null || true; } |
    sed -nE 's/^[0-9A-F]{4}([0-9A-F:.]+), Completed, Success$/the NVLink fabric of the GPU at \L\1/p'
}

list_devices() {
  list_cards
  list_gpus
}

# A driver that is broken already has to answer afterwards too.
note_devices() {
  {
    list_devices
    if $HAS_GPU && command -v nvidia-smi >/dev/null; then echo "$DRIVER_LINE"; fi
  } | sort -u >"$WORK/devices"
  replace_file "$WORK/devices" "$MAINTENANCE/devices" 0600
}

# More than before is no difference. A driver may take minutes after a boot, but these two do not heal.
nothing_is_missing() {
  list_devices >"$WORK/devices"
  grep -vxFf "$WORK/devices" "$MAINTENANCE/devices" | sed 's/^/  /' >"$WORK/missing" || true
  [[ -s $WORK/missing ]] || return 0
  if grep -q 'version mismatch' "$WORK/driver"; then fail "NVIDIA's libraries no longer match the loaded driver. $NODE_NAME needs --reboot."; fi
  if grep -q '^  the card' "$WORK/missing"; then fail "$NODE_NAME lacks what it had before:"$'\n'"$(<"$WORK/missing")"; fi
  if $HAS_GPU && ! grep -qxF "$DRIVER_LINE" "$WORK/devices"; then cat "$WORK/driver"; fi
  echo "Still missing:" && cat "$WORK/missing"
  return 1
}

# accept_loss_of ADDRESS...
accept_loss_of() {
  local address
  for address in "$@"; do
    grep -q " at $address\$" "$MAINTENANCE/devices" || say "$NODE_NAME is not expected to have anything at $address"
    # shellcheck disable=SC2016 # awk expands it
    rewrite "$MAINTENANCE/devices" - awk -v address="$address" '$NF != address'
  done
}
