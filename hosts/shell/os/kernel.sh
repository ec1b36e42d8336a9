# shellcheck shell=bash
# Modules and sysctls.
# needs: lib/observe lib/files lib/record os/sysctl-overrides

load_modules() {
  local module
  for module in "$@"; do
    track module "$module"
    module_loaded "$module" || modprobe "$module" || fail "The kernel module $module cannot be loaded. Install the package of this kernel's extra modules."
  done
}

set_sysctl() {
  [[ $(observe sysctl "$1") != "$2" ]] || return 0
  say "setting $1 to $2"
  printf '%s\n' "$2" >"$(sysctl_path "$1")" || fail "The kernel refuses $2 for $1."
}

# A file for each name that we set, with the value that it had before.
SYSCTL_ORIGINALS=$STATE_DIR/sysctls

original_of() { echo "$SYSCTL_ORIGINALS/${1//\//%}"; }

# restore_sysctls NAME=VALUE...: those that are no longer among them get their old value back.
restore_sysctls() {
  local file name wanted=" ${*#-}"
  for file in "$SYSCTL_ORIGINALS"/*; do
    name=${file##*/}
    name=${name//%//}
    [[ $wanted != *" $name="* ]] || continue
    if [[ -e $(sysctl_path "$name") ]]; then set_sysctl "$name" "$(<"$file")"; fi
    rm "$file"
  done
}

keep_original() {
  [[ ! -e $(original_of "$1") && -e $(sysctl_path "$1") ]] || return 0
  mkdir -p "$SYSCTL_ORIGINALS"
  observe sysctl "$1" >"$WORK/original"
  replace_file "$WORK/original" "$(original_of "$1")" 0600
}

# Each argument is NAME=VALUE. As in sysctl.d, a leading dash marks one that a kernel may lack.
set_sysctls() {
  local setting name
  for setting in "$@"; do
    name=${setting%%=*}
    if [[ $name == -* && ! -e $(sysctl_path "${name#-}") ]]; then continue; fi
    track sysctl "${name#-}"
    keep_original "${name#-}"
    set_sysctl "${name#-}" "${setting#*=}"
  done
}

# Each argument is NAME>=FLOOR. A larger value is kept, also at boot, so this file is made on the host.
raise_limits() {
  local limit text=$'# Written by gpuplane.\n'
  for limit in "$@"; do
    track floor "$limit"
    [[ $(observe floor "$limit") == enough ]] || set_sysctl "${limit%>=*}" "${limit#*>=}"
    text+="${limit%>=*} = $(observe sysctl "${limit%>=*}")"$'\n'
  done
  put_text "$LIMITS_FILE" "$text"
}
