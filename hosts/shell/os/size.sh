# shellcheck shell=bash
# kubelet's reservations that follow the machine's size. config/reservations.ts has the rule, and reckons the same.
# needs: lib/files lib/record

PROC_MEMINFO=/proc/meminfo
# After our other drop-in, which has the least amounts. It names nothing that the site has set.
SIZED_SETTINGS=/etc/gpuplane/kubelet.conf.d/60-gpuplane-size.conf

size_in() { if [[ $1 == cpu ]]; then nproc; else awk '$1 == "MemTotal:" { print int($2 / 1048576) }' "$PROC_MEMINFO"; fi; }

observe_size() { echo "$(size_in cpu) CPUs and $(size_in memory) GiB"; }

# reserve_by_size "FIELD RESOURCE UNIT LEAST EACH MOST"...
reserve_by_size() {
  (($#)) || return 0
  local share field resource unit least each most amount last=""
  local text=$'# Written by gpuplane, from the size of this machine.\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n'
  for share; do
    read -r field resource unit least each most <<<"$share"
    amount=$(($(size_in "$resource") * each))
    [[ $field == "$last" ]] || text+="$field:"$'\n'
    text+="  $resource: $((amount < least ? least : amount > most ? most : amount))$unit"$'\n'
    last=$field
  done
  track size "the machine's size" restart-kubelet
  put_text "$SIZED_SETTINGS" "$text" restart-kubelet
}
