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

# Each argument is NAME=VALUE. As in sysctl.d, a leading dash marks one that a kernel may lack.
set_sysctls() {
  local setting name
  for setting in "$@"; do
    name=${setting%%=*}
    if [[ $name == -* && ! -e $(sysctl_path "${name#-}") ]]; then continue; fi
    track sysctl "${name#-}"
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
