#!/bin/sh
# Serves one of the real exporter's default metrics for each of the host's cards, on the real one's port.
set -eu
mkdir -p /tmp/www
index=0
for device in /host-sys/bus/pci/devices/*; do
  [ "$(cat "$device/vendor" "$device/class" | tr -d '\n')" = 0x10de0x030200 ] || continue
  uuid=$(printf '%s %s' "$NODE_NAME" "${device##*/}" | sha256sum | sed -E 's/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/GPU-\1-\2-\3-\4-\5/')
  echo "DCGM_FI_DEV_GPU_TEMP{gpu=\"$index\",UUID=\"$uuid\",Hostname=\"$NODE_NAME\"} 30"
  index=$((index + 1))
done >/tmp/www/metrics
httpd -p 9400 -h /tmp/www
exec idle
