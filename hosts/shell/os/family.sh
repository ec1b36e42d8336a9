# shellcheck shell=bash
# Picks debian.sh or rhel.sh.
# needs: lib/files lib/record os/debian os/rhel

OS_RELEASE=/etc/os-release
# The holds that we made, one a line. Any other is the owner's, and so is one of 0.1.0's, which kept no list.
OUR_HOLDS=$STATE_DIR/holds
MODULES_LOADED=/sys/module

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

# As DOCA-OFED's and Broadcom's own are. A module that is not loaded yet is known by its folder.
has_out_of_tree_rdma_driver() {
  local module
  for module in ib_core bnxt_en bnxt_re mlx5_core mlx5_ib irdma qedr; do
    if grep -qs O "$MODULES_LOADED/$module/taint"; then return 0; fi
    if [[ $(modinfo --filename "$module" 2>/dev/null) =~ /(updates|extra|weak-updates)/ ]]; then return 0; fi
  done
  return 1
}

a_driver_needs_this_kernel() { $HAS_GPU || { $HAS_RDMA && has_out_of_tree_rdma_driver; }; }

# Prints those of our holds that are in force.
held_by_us() {
  [[ -s $OUR_HOLDS ]] || return 0
  family held | awk 'NR == FNR { ours[$0]; next } $0 in ours' "$OUR_HOLDS" -
}

release_packages() {
  local ours
  held_by_us >"$WORK/holds"
  mapfile -t ours <"$WORK/holds"
  if ((${#ours[@]})); then family release "${ours[@]}"; fi
  rm -f "$OUR_HOLDS"
}

hold_packages() {
  local unheld
  if ! $HOLD_PACKAGES || ! a_driver_needs_this_kernel; then
    release_packages
    return
  fi
  track holds "kernel and NVIDIA packages"
  mapfile -t unheld < <(family unheld)
  ((${#unheld[@]})) || return 0
  # The list comes first, or an interrupted run would leave holds that pass for the owner's.
  { held_by_us && printf '%s\n' "${unheld[@]}"; } >"$WORK/holds"
  replace_file "$WORK/holds" "$OUR_HOLDS" 0600
  family hold "${unheld[@]}"
}
