#!/bin/sh
# A workspace's process 1: sets up the login in whatever image it finds itself, and becomes that image's sshd.
set -eu

GIVEN=/etc/gpuplane/workspace
SECRETS=/etc/gpuplane/secrets
RUN=/run/gpuplane
user=$GPUPLANE_USER
volume=${GPUPLANE_VOLUME:-}

fail() {
  echo "$*" >&2
  exit 1
}

# sshd gives a login an empty environment, without the image's PATH or the variables of the GPU's device plugin.
save_environment() {
  (
    export GPUPLANE_PATH="$PATH"
    unset HOME USER LOGNAME SHELL MAIL TERM PWD OLDPWD SHLVL _ GPUPLANE_USER GPUPLANE_VOLUME
    export -p
  ) >"$RUN/environment"
  # HAMi's limits are variables, and none means no limit. su, cron and sudo would drop them.
  if env | grep -E '^(CUDA_DEVICE_(MEMORY|SM)_|CUDA_OVERSUBSCRIBE=|GPU_CORE_UTILIZATION_POLICY=)' >"$RUN/gpu-limits"; then
    cat "$RUN/gpu-limits" >>/etc/environment
    mkdir -p /etc/sudoers.d
    echo "Defaults env_file=$RUN/gpu-limits" >/etc/sudoers.d/gpuplane
    chmod 440 /etc/sudoers.d/gpuplane
  fi
  # Debian's /etc/profile sets PATH anew.
  mkdir -p /etc/profile.d
  # shellcheck disable=SC2016 # for the login shell to expand
  echo '[ -z "${GPUPLANE_PATH:-}" ] || export PATH="$GPUPLANE_PATH"' >/etc/profile.d/00-gpuplane.sh
}

add_user() {
  shell=$(command -v bash || echo /bin/sh)
  useradd --create-home --shell "$shell" "$user" 2>/dev/null || adduser -D -s "$shell" "$user" ||
    fail "The image has no user $user, and none could be added. Add one to the image, or set ssh.user to root."
}

set_up_user() {
  id "$user" >/dev/null 2>&1 || add_user
  if [ -f "$SECRETS/password" ]; then
    # Naming the method keeps chpasswd away from PAM, whose rules the image may have set for people.
    { printf '%s:' "$user" && cat "$SECRETS/password" && echo; } | chpasswd -c SHA512 ||
      fail "The image's chpasswd could not set the password. Install the passwd package, or log in by key alone."
  elif grep -qs "^$user:!" /etc/shadow; then
    # sshd takes not even a key for a locked account. No password matches this one.
    echo "$user:*" | chpasswd -e
  fi
  if [ -n "$volume" ] && [ "$user" != root ]; then
    chown "$user" "$volume" || echo "warning: $volume could not be given to $user. Is the export root_squash?" >&2
  fi
}

# The first copy may take longer than the startup probe allows, so sshd waits only a little for it.
set_up_home() {
  [ -n "$volume" ] || return 0
  { sh "$GIVEN/move-home.sh" "$user" "$volume" /etc/passwd || true; : >"$RUN/home-settled"; } &
  for _ in 1 2 3 4 5; do
    [ ! -e "$RUN/home-settled" ] || return 0
    sleep 1
  done
  echo "The home of $user is being copied to the volume. Until that ends, logins start in the image's." >&2
}

# Replicas share the volume and may start together: the first link wins.
keep_host_key_in() {
  [ ! -s "$1/host-key" ] || return 0
  mkdir -p "$1" || fail "The volume cannot be written to. Check the permissions of the export."
  chmod 700 "$1"
  ssh-keygen -q -t ed25519 -N '' -C '' -f "$RUN/new-key"
  draft=$(mktemp "$1/draft.XXXXXX")
  cat "$RUN/new-key" >"$draft"
  ln "$draft" "$1/host-key" 2>/dev/null || [ -s "$1/host-key" ] || mv "$draft" "$1/host-key"
  rm -f "$draft" "$RUN/new-key" "$RUN/new-key.pub"
}

# A copy, because sshd refuses a key whose mode a volume's driver has widened.
set_up_host_key() {
  source=$SECRETS/host-key
  if [ -n "$volume" ]; then
    keep_host_key_in "$volume/.gpuplane"
    source=$volume/.gpuplane/host-key
  fi
  (umask 077 && cat "$source" >"$RUN/host-key")
}

sftp_server() {
  for path in /usr/lib/openssh /usr/libexec/openssh /usr/lib/ssh /usr/libexec /usr/local/libexec; do
    if [ -x "$path/sftp-server" ]; then echo "Subsystem sftp $path/sftp-server" && return; fi
  done
}

# The image's own configuration is not read: it may allow a password that everybody knows.
write_config() {
  if [ -f "$SECRETS/password" ]; then password=yes; else password=no; fi
  cat >"$RUN/sshd_config" <<CONFIG
Port 22
HostKey $RUN/host-key
PidFile $RUN/sshd.pid
AllowUsers $user
PermitRootLogin yes
AuthorizedKeysFile $GIVEN/authorized_keys
StrictModes no
PasswordAuthentication $password
ChallengeResponseAuthentication no
ClientAliveInterval 60
AcceptEnv LANG LC_*
ForceCommand /bin/sh $GIVEN/login.sh
$(sftp_server)
CONFIG
  # Clients and probes all come from the nodes' addresses, so one typing error would shut everybody out.
  if "$sshd" -t -f "$RUN/sshd_config" -o PerSourcePenalties=no 2>/dev/null; then
    echo "PerSourcePenalties no" >>"$RUN/sshd_config"
  fi
}

umask 022
rm -rf "$RUN"
mkdir -p "$RUN" /run/sshd
save_environment
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
sshd=$(command -v sshd) || fail "The image has no sshd. Use one with OpenSSH's server, such as the package openssh-server."
set_up_user
set_up_host_key
set_up_home
write_config
exec "$sshd" -D -e -f "$RUN/sshd_config"
