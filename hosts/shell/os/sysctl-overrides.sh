# shellcheck shell=bash
# Lines in the owner's files that are read after ours, and would undo a kernel setting at boot or at `sysctl --system`.
# needs: lib/files lib/record

SYSCTL_FILE=/etc/sysctl.d/99-zz-gpuplane.conf
LIMITS_FILE=/etc/sysctl.d/99-zz-gpuplane-limits.conf
SYSCTL_CONF=/etc/sysctl.conf

# Cilium writes its own file anew at each start.
later_sysctl_files() {
  local file
  for file in "${SYSCTL_FILE%/*}"/*.conf; do
    if [[ $file > $SYSCTL_FILE && $file != *override_cilium.conf ]]; then echo "$file"; fi
  done
  if [[ -f $SYSCTL_CONF ]]; then echo "$SYSCTL_CONF"; fi
}

# A limit may be larger than ours.
without_sysctl_overrides() {
  awk -v settings="$SYSCTL_FILE" -v limits="$LIMITS_FILE" '
    {
      name = value = $0
      if (!sub(/=.*/, "", name)) name = "#"
      gsub(/[ \t]/, "", name); sub(/^-/, "", name); gsub(/\//, ".", name)
      sub(/^[^=]*=[ \t]*/, "", value); sub(/[ \t\r]+$/, "", value); gsub(/[ \t]+/, " ", value)
    }
    FILENAME == settings { if (name !~ /^#/) wanted[name] = value; next }
    FILENAME == limits { if (name !~ /^#/) least[name] = value; next }
    (name in wanted && value != wanted[name]) || (name in least && value + 0 < least[name] + 0) { $0 = "# off for gpuplane: " $0 }
    { print }' "$SYSCTL_FILE" "$LIMITS_FILE" -
}

overriding_sysctl_files() {
  local file
  while read -r file; do
    if [[ $(without_sysctl_overrides <"$file") != "$(<"$file")" ]]; then echo "$file"; fi
  done < <(later_sysctl_files)
}

observe_sysctl_overrides() {
  local files
  files=$(overriding_sysctl_files | tr '\n' ' ')
  files=${files% }
  echo "${files:-none}"
}

disable_sysctl_overrides() {
  local file
  track sysctl_overrides "files that undo our kernel settings"
  while read -r file; do rewrite "$file" - without_sysctl_overrides; done < <(overriding_sysctl_files)
}
