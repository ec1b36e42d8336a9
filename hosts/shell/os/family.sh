# shellcheck shell=bash
# Picks debian.sh or rhel.sh.
# needs: lib/record os/debian os/rhel

OS_RELEASE=/etc/os-release

os_family() {
  # shellcheck disable=SC1090
  case " $(. "$OS_RELEASE" && echo "${ID,,} ${ID_LIKE:-}") " in
    *" debian "* | *" ubuntu "*) echo debian ;;
    *" rhel "* | *" rocky "* | *" centos "* | *" fedora "* | *" openeuler "* | *" openEuler "*) echo rhel ;;
    *) return 1 ;;
  esac
}

# family FUNCTION ARGUMENT...
family() {
  local name
  name=$(os_family) || fail "$OS_RELEASE names no supported operating system."
  "${name}_$1" "${@:2}"
}

# The host's own repositories may be out of reach, and nothing that gpuplane runs needs these packages.
try_to_install() {
  (($#)) || return 0
  family install "$@" || say "warning: could not install $* from this host's repositories"
}

install_missing_tools() {
  local tool packages=()
  for tool in "$@"; do
    command -v "$tool" >/dev/null || packages+=("$(family package_of "$tool")")
  done
  try_to_install "${packages[@]}"
}

install_rdma_packages() {
  local package packages=()
  for package in $(family rdma_packages); do
    family installed "$package" || packages+=("$package")
  done
  try_to_install "${packages[@]}"
}

observe_holds() {
  local unheld
  unheld=$(family unheld | tr '\n' ' ')
  echo "${unheld:+not }held${unheld:+: ${unheld% }}"
}

hold_packages() {
  local unheld
  $HOLD_PACKAGES || return 0
  track holds "kernel and NVIDIA packages"
  mapfile -t unheld < <(family unheld)
  if ((${#unheld[@]})); then family hold "${unheld[@]}"; fi
}
