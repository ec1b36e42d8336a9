# shellcheck shell=bash
# Where containerd's and kubelet's data is. A NAME is one of the two.

# shellcheck disable=SC2034 # its callers read it
DATA_NAMES=(containerd kubelet)
USUAL_DATA_DIR=/var/lib
MOUNT_UNITS=/etc/systemd/system

data_unit() { echo "var-lib-$1.mount"; }

# data_source NAME: the folder that our unit mounts, if there is one.
data_source() {
  local unit
  unit=$MOUNT_UNITS/$(data_unit "$1")
  if grep -qs '^# Written by gpuplane' "$unit"; then sed -n 's/^What=//p' "$unit"; fi
}

has_content() {
  local path
  for path in "$1"/* "$1"/.[!.]* "$1"/..?*; do [[ $path == */lost+found ]] || return 0; done
  return 1
}

# data_state NAME DATA-DIR, which may be empty. hosts/survey/machine/facts.ts explains the words.
data_state() {
  local folder=$USUAL_DATA_DIR/$1 wanted=${2:+$2/$1} ours
  ours=$(data_source "$1")
  if [[ $ours && $ours != "$wanted" ]]; then
    echo elsewhere
  elif [[ -z $wanted ]] || { [[ ! -L $folder && $folder -ef $wanted ]] && mountpoint -q "$folder"; }; then
    echo there
  elif [[ -L $folder || -L $wanted || (-z $ours && -e $MOUNT_UNITS/$(data_unit "$1")) ]] || mountpoint -q "$folder" || has_content "$folder"; then
    echo occupied
  elif [[ $ours ]]; then
    if [[ -d $wanted ]]; then echo unmounted; else echo gone; fi
  elif [[ ! -d $2 ]]; then
    echo missing
  elif has_content "$wanted"; then
    echo used
  else
    echo new
  fi
}
