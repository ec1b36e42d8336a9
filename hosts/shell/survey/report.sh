# shellcheck shell=bash
# Every fact is one line: a label and its fields, with tabs between them.

fact() {
  local IFS=$'\t'
  set -- "${@//[$'\t\r\n']/ }"
  printf '%s\n' "$*"
}

# One fact for each line of input, which becomes its last field.
facts() {
  local line lines
  mapfile -t lines
  for line in "${lines[@]}"; do fact "$@" "$line"; done
}

file_facts() {
  if [[ -r $2 ]]; then facts "$1" <"$2"; fi
}

have() { command -v "$1" >/dev/null; }

# A program that hangs must not take the survey with it.
briefly() { timeout --kill-after=1 10 "$@"; }

now_ms() {
  local microseconds=${EPOCHREALTIME/[.,]/}
  # bash 4 has no EPOCHREALTIME.
  [[ $microseconds ]] || microseconds=$(date +%s%6N)
  echo "${microseconds%???}"
}

nearest_existing() {
  local path=$1
  while [[ $path && ! -e $path ]]; do path=${path%/*}; done
  echo "${path:-/}"
}

# Each probe has a pipe of its own, so that long lines never mix.
probes=()
in_background() {
  local pipe
  exec {pipe}< <("$@")
  probes+=("$pipe")
}

# Fails if a probe said nothing.
collect_background() {
  local pipe output status=0
  for pipe in "${probes[@]}"; do
    output=$(cat <&"$pipe")
    if [[ -n $output ]]; then printf '%s\n' "$output"; else status=1; fi
  done
  probes=()
  return "$status"
}
