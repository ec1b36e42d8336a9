# shellcheck shell=bash
# systemd units. A daemon-reload can take GPUs from running containers, so only a changed unit file causes one.
# Units are enabled and disabled with --root=/. After --no-reload, systemctl tells everybody to reload until somebody does.
# needs: lib/observe lib/record

unit_exists() { systemctl cat "$1" >/dev/null 2>&1; }

reload_units() {
  say "reloading systemd"
  systemctl daemon-reload
}

enable_unit() {
  track enabled "$1"
  if [[ $(observe enabled "$1") == masked* ]]; then
    systemctl unmask "$1"
    systemctl unmask --runtime "$1"
  fi
  case $(observe enabled "$1") in
    enabled) ;;
    static) [[ -L /etc/systemd/system/multi-user.target.wants/$1.service ]] || systemctl add-wants multi-user.target "$1.service" ;;
    *) say "enabling $1" && systemctl enable --root=/ "$1" ;;
  esac
}

restart_unit() {
  say "restarting $1"
  systemctl reset-failed "$1" 2>/dev/null || true
  systemctl restart "$1"
}

start_unit() {
  systemctl is-active --quiet "$1" && return 0
  say "starting $1"
  systemctl reset-failed "$1" 2>/dev/null || true
  systemctl start "$1"
}

keep_running() {
  enable_unit "$1"
  track running "$1"
  start_unit "$1"
}

kubelet_healthy() { curl --disable --silent --show-error --fail --max-time 3 --output /dev/null http://127.0.0.1:10248/healthz; }
