# shellcheck shell=bash
# A volume keeps the reclaim policy that its class had when it was made. This gives the older ones Retain too.
# needs: lib/api

list_volumes() {
  kube get persistentvolumes --output 'jsonpath={range .items[*]}{.metadata.name} {.metadata.annotations.pv\.kubernetes\.io/provisioned-by}|{.spec.storageClassName}|{.spec.persistentVolumeReclaimPolicy}{"\n"}{end}'
}

all_retained() {
  local volumes volume traits
  volumes=$(list_volumes) || return 1
  while read -r volume traits; do
    [[ $traits == "$DRIVER|$CLASS|Delete" ]] || continue
    kube patch persistentvolume "$volume" --patch '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}' || return 1
    say "the files of the volume $volume now outlive its claim"
  done <<<"$volumes"
}

# Asks again, since a volume may go between the list and its patch.
main() { wait_for 120 "the volumes of the class $CLASS to have the policy Retain" all_retained; }
