# shellcheck shell=bash
# needs: survey/report

survey_network() {
  fact interfaces "$(briefly ip -json address show)"
  fact routes "$(briefly ip -json -4 route show)"
  briefly ss -H --listening --numeric --tcp --udp --processes | facts socket
}

survey_firewall() {
  # Asking the legacy tool about a table that is not in use would load its modules.
  if grep -qx filter /proc/net/ip_tables_names; then
    if have iptables-legacy; then briefly iptables-legacy -S FORWARD; else briefly iptables -S FORWARD; fi |
      facts iptables legacy
  fi
  if have nft; then
    briefly nft list chains | grep -E '^table|chain (FORWARD|forward|DOCKER|ufw)|hook forward' | facts nft
  fi
  # nft has shown the policy already, but not a closing rule.
  if have iptables-nft; then
    briefly iptables-nft -S FORWARD | if have nft; then grep -v '^-P'; else cat; fi | facts iptables nft
  fi
  if grep -qx 'ENABLED=yes' /etc/ufw/ufw.conf; then fact ufw; fi
}

# survey_rp_filter FOLDER..., in systemd's order: a file hides those of the same name in later folders.
survey_rp_filter() {
  local folder file files=()
  local -A seen=()
  for folder; do
    for file in "$folder"/*.conf; do
      [[ ${seen[${file##*/}]} ]] || files+=("$file")
      seen[${file##*/}]=yes
    done
  done
  grep -H rp_filter /dev/null "${files[@]}" | facts rp-filter-setting
  grep -Hvx 0 /proc/sys/net/ipv4/conf/{all,lxc*,cilium_*}/rp_filter | facts rp-filter-on
}

knock() {
  # On a busy host the time may be up before the inner shell has started; this datagram needs no new process.
  echo >"/dev/udp/$1/9"
  # shellcheck disable=SC2016 # the inner shell expands them
  timeout 0.5 bash -c ': <"/dev/tcp/$1/$2"' knock "$1" "$2"
}

# Whoever holds an address answers ARP, whatever its firewall does. A connection attempt makes the kernel ask.
survey_holder() {
  local address=$1 port=$2 route
  route=$(ip -4 route get "$address") || return
  [[ $route != local* && $route != *" via "* ]] || return
  knock "$address" "$port"
  # Silence from a cached neighbour may mean that it has gone, and the kernel would not ask again for a while.
  if (($? == 124)) && [[ $(ip neigh show to "$address") == *lladdr* ]]; then
    ip neigh flush to "$address"
    knock "$address" "$port"
  fi
  if [[ $(ip neigh show to "$address") =~ lladdr\ ([0-9a-f:]+) ]]; then fact holder "$address" "${BASH_REMATCH[1]}"; fi
}

# survey_mirror URL RESOLVE CA; the last two may be empty.
survey_mirror() {
  local options=(--silent --show-error --noproxy '*' --connect-timeout 5 --max-time 10 --output /dev/null) answer status
  have curl || return
  [[ ! $2 ]] || options+=(--resolve "$2")
  [[ ! $3 ]] || options+=(--cacert /dev/fd/3)
  for _ in 1 2; do
    answer=$(curl --disable "${options[@]}" --write-out '\n%{http_code}|%{remote_ip}|%{content_type}' "$1" 2>&1 3<<<"$3")
    status=$?
    [[ $status =~ ^(7|18|28|35|52|56)$ || ${answer##*$'\n'} == 50[234]* ]] || break
  done
  fact mirror "$status" "${answer##*$'\n'}" "${answer%%$'\n'*}"
}
