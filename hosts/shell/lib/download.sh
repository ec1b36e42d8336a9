# shellcheck shell=bash
# Downloads from the mirror. Nothing is kept or used before its digest matches.
# needs: lib/observe lib/files lib/record

DOWNLOAD_TRIES=3
MAX_REDIRECTS=5
# A proxy says nothing until it has stored the whole of a file that is new to it.
SILENCE_SECONDS=240

architecture() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64 | arm64) echo arm64 ;;
    *) fail "The architecture $(uname -m) is not supported." ;;
  esac
}

for_this_host() {
  local arch
  arch=$(architecture)
  echo "${1//@ARCH@/$arch}"
}

# basic_authorization USER PASSWORD
basic_authorization() { printf 'Basic %s' "$(printf '%s:%s' "$1" "$2" | base64 --wrap 0)"; }

# The password reaches curl through a pipe, and goes to the mirror's own origins alone.
curl_config() {
  local origin
  for origin in "${PASSWORD_ORIGINS[@]}"; do
    if [[ $1 == "$origin"/* ]]; then printf 'header = "Authorization: %s"\n' "$(basic_authorization "$MIRROR_USER" "${GPUPLANE_MIRROR_PASSWORD:-}")"; fi
  done
}

# http_get URL FILE: prints the status and the content type. Redirects are followed here, since some versions of curl
# hand credentials on to another port.
http_get() {
  local url=$1 hop answer next protocols=http,https
  if [[ $url == file://* ]]; then
    cat "${url#file://}" >"$2" && echo 200
    return
  fi
  [[ $url != https://* ]] || protocols=https
  for ((hop = 0; hop <= MAX_REDIRECTS; hop++)); do
    answer=$(curl --disable --config <(curl_config "$url") --silent --show-error --globoff --proto "=$protocols" \
      --connect-timeout 10 --speed-limit 1024 --speed-time "$SILENCE_SECONDS" --output "$2" \
      --write-out '%{redirect_url} %{http_code} %{content_type}' --url "$url") || return
    next=${answer%% *}
    [[ $next ]] || break
    url=$next
  done
  echo "${answer#* }"
}

# try_download URL FILE [DIGEST]: prints the fault, if there is one.
try_download() {
  local answer got
  : >"$2"
  if ! answer=$(http_get "$1" "$2" 2>"$WORK/curl-error"); then
    cat "$WORK/curl-error"
    if [[ -s $2 && -n ${3:-} ]]; then echo "The part that came has SHA-256 $(digest_of <"$2"), not $3."; fi
    echo "The transfer did not finish."
  elif [[ $answer != 200* ]]; then
    echo "The mirror answered ${answer%% *}: $(head -c 200 "$2" | tr -cd '[:print:]')"
  elif [[ $answer == *text/html* ]] || grep -qaiE '^[[:space:]]*<(!doctype html|html)' <(head -c 200 "$2"); then
    echo "The mirror sent a web page (${answer#* }) in place of the file. It may want a login."
  elif got=$(digest_of <"$2") && [[ -n ${3:-} && $got != "$3" ]]; then
    echo "Its SHA-256 is $got, not $3."
  fi
}

# download URL FILE [DIGEST]
download() {
  local try fault
  for ((try = 1; try <= DOWNLOAD_TRIES; try++)); do
    fault=$(try_download "$@")
    [[ -z $fault ]] && return 0
    rm -f "$2"
    say "try $try of $DOWNLOAD_TRIES failed for $1"
    ((try == DOWNLOAD_TRIES)) || sleep "$try"
  done
  fail "Could not download $1"$'\n'"$fault"$'\n'"Nothing was installed from it. Fix the mirror and run pulumi up again."
}

require_digest() {
  [[ $1 =~ ^[0-9a-f]{64}$ ]] || fail "$2 holds no SHA-256 digest for $3. Upload the file and its digest to the mirror."
}

# digest_in FILE NAME: from what sha256sum writes.
digest_in() {
  awk -v path="$2" '{ sub(/\r$/, ""); sub(/^\357\273\277/, ""); name = $2; sub(/^\*/, "", name); sub(/^\.\//, "", name) }
    name == path { print tolower($1); exit }' "$1"
}

# listed_digest PATH: nothing where the bundle lacks it, or there is no bundle.
listed_digest() {
  [[ $BUNDLE_URL ]] || return 0
  [[ -f $WORK/checksums ]] || download "$BUNDLE_URL/SHA256SUMS" "$WORK/checksums" >&2
  digest_in "$WORK/checksums" "$1"
}

# published_digest URL NAME: the file holds either a list or one bare digest.
published_digest() {
  local digest
  download "$1" "$WORK/published" >&2
  digest=$(digest_in "$WORK/published" "$2")
  [[ $digest ]] || digest=$(digest_in "$WORK/published" "")
  require_digest "$digest" "$1" "$2"
  echo "$digest"
}

# entry_for PATH: `path|locked digest|older path|URL outside the bundle|URL of that one's checksum`.
entry_for() {
  local entry
  for entry in "${RUNTIME_FILES[@]}" "${KUBERNETES_FILES[@]}" "${CRD_FILES[@]}"; do
    if [[ $entry == "$1|"* ]]; then echo "$entry"; fi
  done
}

# download_from_bundle PATH FILE: what the bundle does not list may come from elsewhere. The lock's digest outranks all others.
download_from_bundle() {
  local path name locked older digest url checksum_url
  path=$(for_this_host "$1")
  IFS='|' read -r _ locked older url checksum_url <<<"$(entry_for "$path")"
  [[ $locked || -z ${LOCK_FILE:-} ]] || fail "$LOCK_FILE does not list $path. Run gpuplane bundle again."
  for name in "$path" ${older:+"$older"}; do
    digest=$(listed_digest "$name")
    if [[ $digest ]]; then
      url=$BUNDLE_URL/$name checksum_url=""
      break
    fi
  done
  if [[ $digest || -z $url ]]; then require_digest "$digest" "$BUNDLE_URL/SHA256SUMS" "$path"; fi
  if [[ $checksum_url && -z $locked ]]; then digest=$(published_digest "$checksum_url" "${url##*/}"); fi
  say "downloading $path"
  download "$url" "$2" "${locked:-$digest}"
}

# download_kubernetes PROGRAM FILE
download_kubernetes() { download_from_bundle "$KUBERNETES_FOLDER/$1" "$2"; }

# Beside the programs: /tmp, /run and /var may be small or forbid running anything.
STAGE=/usr/local/.gpuplane-stage

clear_stage() { rm -rf "$STAGE"; }

fresh_stage() {
  clear_stage
  install -d -m 0700 "$STAGE"
}

# expect_version VERSION COMMAND...
expect_version() {
  local said
  said=$("${@:2}" 2>&1) || fail "${2##*/} from the mirror does not run on this host: $said"
  [[ "$said " == *[\ v]"${1#v}"[[:space:]+~-]* ]] ||
    fail "${2##*/} from the mirror is not version $1. It says: ${said%%$'\n'*}"
}

# install_program STAGED PATH [ACTION]: a program that was not staged is already right.
install_program() {
  if [[ -e $1 ]]; then put program "$1" "$2" 0755 "${3:--}"; else track program "$2" "${3:--}"; fi
}
