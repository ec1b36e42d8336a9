# shellcheck shell=bash
# needs: survey/report

# NVIDIA's devices and all network cards under a sysfs folder.
survey_pci() {
  local device vendor class id driver links rdma
  for device in "$1"/*; do
    read -r vendor <"$device/vendor" || continue
    read -r class <"$device/class"
    [[ $vendor == 0x10de || $class == 0x02* ]] || continue
    read -r id <"$device/device"
    driver=$(readlink "$device/driver")
    links=("$device"/net/*) rdma=("$device"/infiniband/*)
    fact pci "${device##*/}" "${vendor#0x}" "${id#0x}" "${class#0x}" "${driver##*/}" "${links[*]##*/}" "${rdma[*]##*/}"
    if rdma_is_off_in_firmware "$device" "${driver##*/}"; then fact rdma-off "${device##*/}"; fi
  done
}

# Broadcom's driver makes this auxiliary device only for firmware with RoCE. Kernels without the alias never make one.
rdma_is_off_in_firmware() {
  [[ $2 == bnxt_en ]] && ! compgen -G "$1/bnxt_en.rdma.*" >/dev/null &&
    [[ $(briefly modprobe --resolve-alias auxiliary:bnxt_en.rdma) == *bnxt_re* ]]
}

# query_gpus KEY FIELDS. Without nvidia-persistenced, each call first wakes every GPU.
query_gpus() {
  local answer
  answer=$(timeout --kill-after=1 30 nvidia-smi --query-gpu="$2" --format=csv,noheader 2>&1)
  fact "$1-status" $?
  facts "$1" <<<"$answer"
}

# survey_nvidia VERSION_FILE. nvidia-smi would load a driver that is not loaded, so it is asked only when one is.
survey_nvidia() {
  [[ -r $1 ]] || return
  file_facts nvidia-module "$1"
  if [[ -x /opt/nvidia/nvlsm/sbin/nvlsm ]] || have nvlsm; then fact nvlsm; fi
  in_background query_gpus gpu pci.bus_id,name
  in_background query_gpus gpu-memory memory.total
  # Apart from the first, because an old driver rejects a query that has these fields.
  in_background query_gpus fabric fabric.state,fabric.status
}
