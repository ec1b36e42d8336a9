# shellcheck shell=bash
# What a host gives to a support bundle. Files are named one by one, so that no key or kubeconfig is ever read.

MOST_BYTES=2000000

# Whole lines only: the half of a secret might not be recognised.
ending() { tail -n "$LOG_LINES" "$@" | tac | awk -v left="$MOST_BYTES" '(left -= length + 1) >= 0' | tac; }

show_files() {
  local file
  for file; do
    [[ -f $file ]] || continue
    printf '\n==> %s <==\n' "$file"
    ending "$file"
  done
}

# Each argument is a command without quotes. One that the host lacks says so in its place.
show_commands() {
  local command words
  for command; do
    read -ra words <<<"$command"
    printf '\n==> %s <==\n' "$command"
    timeout --kill-after=2 20 "${words[@]}" 2>&1 | ending
  done
  return 0
}

journal() { journalctl --no-pager --output short-iso --lines "$LOG_LINES" "$@" | ending; }

# From the files, which need neither the API nor containerd. The last two runs of each container.
pod_logs() {
  local namespace container logs
  for namespace; do
    for container in /var/log/pods/"$namespace"_*/*/; do
      mapfile -t logs < <(find "$container" -name '*.log' 2>/dev/null | sort -V | tail -n 2)
      show_files "${logs[@]}"
    done
  done
}

# Headers are where the mirror's credentials go.
registry_settings() {
  show_files /etc/containerd/certs.d/*/hosts.toml | grep -E '^(==>|\s*\[|\s*(server|capabilities|override_path|ca|skip_verify)\s*=)'
}
