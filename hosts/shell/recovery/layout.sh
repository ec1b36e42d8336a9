# shellcheck shell=bash disable=SC2034
# Where a restore keeps things.
# needs: lib/static-pods

RESTORE_DIR=/var/lib/gpuplane/restore
# Holds the cluster's identity, from the first stop until the restored cluster has been checked.
UNDER_WAY=$RESTORE_DIR/under-way
# The static pods' manifests wait here, so that not even a reboot starts a member on its old data.
PARKED=$RESTORE_DIR/manifests

# Prints where a static pod's manifest is, and fails if there is none.
manifest_of() {
  local file
  for file in {"$MANIFESTS","$PARKED"}/"$1.yaml"; do
    if [[ -f $file ]]; then echo "$file" && return 0; fi
  done
  return 1
}
