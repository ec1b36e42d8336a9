# shellcheck shell=bash
# What gpuplane and kubeadm have left on this host. None of it waits for the API, or changes anything.
# needs: survey/report lib/observe lib/membership os/security os/swap os/sysctl-overrides recovery/certificates
# needs: recovery/layout os/size

# await_running_step SECONDS: a step outlives a dropped connection. What it is half-way through is not yet a fact.
await_running_step() {
  [[ -e /run/gpuplane/host.lock ]] || return 0
  flock --shared --wait "$1" /run/gpuplane/host.lock true || fact busy yes
}

declare -A FILES_NOW=() STAMPS=()

# What observe_file would say of each recorded file, from two programs in all.
observe_recorded_files() {
  local type kind key value files=()
  local -A modes=()
  while IFS=$'\t' read -r type kind key _; do
    if [[ $type == item && $kind == file && -f $key ]]; then files+=("$key"); fi
  done < <(cat /dev/null "$STATE_DIR"/records/*)
  ((${#files[@]})) || return 0
  while read -r value key; do modes[$key]=$value; done < <(stat -c '%a:%u %n' "${files[@]}")
  while read -r value key; do FILES_NOW[$key]=${modes[$key]:-}:$value; done < <(sha256sum "${files[@]}")
}

# item_now KIND KEY VALUE-AS-LEFT: sets NOW.
item_now() {
  if [[ $1 == file && -n ${FILES_NOW[$2]:-} ]]; then
    NOW=${FILES_NOW[$2]}
  elif [[ $1 == program && -n ${STAMPS[$2]:-} && $(stamp_of "$2") == "${STAMPS[$2]}" ]]; then
    NOW=$3
  else
    NOW=$(observe "$1" "$2")
  fi
}

survey_records() {
  local record owed type kind key value action
  if [[ -d $STATE_DIR ]]; then fact prepared yes; fi
  observe_recorded_files
  for record in "$STATE_DIR"/records/*; do
    STAMPS=()
    while IFS=$'\t' read -r type kind key value action; do
      case $type in
        stamp) STAMPS[${kind:--}]=$key ;;
        item)
          item_now "$kind" "${key:--}" "$value"
          fact record "${record##*/}" item "$kind" "$key" "$value" "$action" "$NOW"
          ;;
        *) fact record "${record##*/}" "$type" "$kind" "$key" ;;
      esac
    done <"$record"
  done
  for owed in "$STATE_DIR"/owed/*; do fact owed "${owed##*/}"; done
  for record in "$STATE_DIR"/unfinished/*; do fact unfinished "${record##*/}"; done
}

file_answer() { if [[ -f $2 ]]; then fact "$1" "$(base64 -w 0 "$2")"; fi; }

survey_settings() {
  file_answer kubelet-settings /etc/gpuplane/kubelet.conf.d/50-gpuplane.conf
  file_answer containerd-settings "$STATE_DIR/containerd-config.toml"
  file_answer containerd-in-use /etc/containerd/config.toml
}

survey_attachments() {
  local attachments=("$STATE_DIR"/attachments/*)
  ((${#attachments[@]} == 0)) || sha256sum "${attachments[@]}" | sed -E 's|^(\w+) .*/|attachment\t\1\t|'
}

survey_membership() {
  fact membership "$(membership)"
  if attempt_is_ours; then fact attempt yes; fi
  kubernetes_traces | facts trace
  if [[ -f $CLUSTER_CA ]]; then fact ca "$(digest_of <"$CLUSTER_CA")"; fi
  if [[ -f $ADMIN_CONF ]]; then sed -n 's|^ *server: https://\([^:]*\).*|\1|p' "$ADMIN_CONF" | facts endpoint; fi
  if [[ -f $STATE_DIR/cleaning ]]; then fact cleaning yes; fi
  if [[ -f $UNDER_WAY ]]; then fact restoring "$(<"$UNDER_WAY")"; fi
}

survey_certificates() {
  local name end
  fact now "$(date +%s)"
  while read -r name end; do fact certificate "$name" "$end"; done < <(certificate_expiries)
}
