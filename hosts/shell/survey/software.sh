# shellcheck shell=bash
# needs: survey/report

owning_package() {
  local owner
  # Before /usr was merged, dpkg recorded programs under /bin and /sbin.
  owner=$(briefly dpkg-query --search "$1" || briefly dpkg-query --search "${1#/usr}") && echo "${owner%%:*}" && return
  owner=$(briefly rpm --query --file --queryformat '%{NAME}' "$1") && echo "$owner"
}

# survey_programs "FOLDER..." NAME...
survey_programs() {
  local folders name folder path version
  local -A seen=()
  read -ra folders <<<"$1"
  shift
  for name; do
    for folder in "${folders[@]}"; do
      path=$folder/$name
      [[ -f $path && -x $path ]] || continue
      path=$(cd -P "$folder" && echo "$PWD/$name")
      [[ ! ${seen[$path]} ]] || continue
      seen[$path]=yes
      # Most surveys meet only our own programs, and need not wait for the package database.
      if [[ $folder == /usr/local/bin && -d /var/lib/gpuplane ]]; then
        fact program "$name" "$path"
      else
        version=$(briefly "$path" --version)
        fact program "$name" "$path" "${version%%$'\n'*}" "$(owning_package "$path")"
      fi
    done
  done
}

# A daemon in a pod or in a user's own namespace, such as Docker in Docker, is not the host's.
survey_daemons() {
  local process name path wanted=" $* "
  for process in /proc/[0-9]*; do
    read -r name <"$process/comm" || continue
    [[ $wanted == *" ${name%%-server} "* || $wanted == *" ${name%%-agent} "* ]] || continue
    [[ $process/ns/pid -ef /proc/self/ns/pid && $process/ns/user -ef /proc/self/ns/user ]] || continue
    path=$(readlink "$process/exe") || continue
    path=${path% (deleted)}
    fact daemon "${name%%-*}" "$path"
    survey_containers "$name" "$path"
  done
}

# Only a daemon that runs is asked: a request on Docker's socket would start it.
survey_containers() {
  local namespace
  case $1 in
    dockerd) briefly docker ps --format '{{.Names}} ({{.Image}})' | facts container dockerd ;;
    containerd)
      [[ $2 != /usr/local/bin/containerd || ! -d /var/lib/gpuplane ]] || return
      for namespace in $(briefly "${2%/*}/ctr" namespaces list --quiet); do
        briefly "${2%/*}/ctr" --namespace "$namespace" tasks list --quiet | facts container containerd "$namespace"
      done
      ;;
  esac
}

# Only the files' names are reported, since a proxy's URL may hold a password.
survey_proxy_settings() {
  (($#)) || return
  grep -liE "^[[:space:]]*(Default)?Environment=.*(https?|all)_proxy=[^\"'[:space:]]" "$@" | facts proxy-file
}
