# shellcheck shell=bash
# Files and marked blocks, written only when they differ and always by rename.
# needs: lib/observe lib/record lib/trial

declare -A FILE_CONTENT=() FILE_ACTION=()
DECLARED=()

# declare_file GROUP PATH ACTION CONTENT
declare_file() {
  DECLARED+=("$1 $2")
  FILE_ACTION["$1 $2"]=$3
  FILE_CONTENT["$1 $2"]=$4
}

content_of() { printf '%s' "${FILE_CONTENT["$1 $2"]}"; }

# replace_file SOURCE PATH MODE. The dot keeps kubelet from reading a half-written manifest.
replace_file() {
  local temporary=${2%/*}/.${2##*/}.gpuplane
  mkdir -p "${2%/*}"
  rm -f "$temporary"
  keep_previous "$2"
  # A program comes from a stage that is about to go, so it need not be written twice. mv refuses two links to one file.
  { [[ -x $1 && ! -L $1 && ! $1 -ef $2 ]] && ln "$1" "$temporary" 2>/dev/null; } || (umask 077 && cat "$1" >"$temporary")
  chmod "$3" "$temporary"
  # Without --data, the Rust coreutils flush every file system, a dead NFS mount too.
  sync --data "$temporary"
  mv -fT "$temporary" "$2"
  if command -v restorecon >/dev/null; then restorecon "$2"; fi
}

# put KIND SOURCE PATH MODE [ACTION]
put() {
  is_tracked "$1" "$3" || track "$1" "$3" "${5:--}"
  if [[ -L $3 ]] || ! cmp -s "$2" "$3"; then
    say "writing $3"
    owe "${5:--}"
    replace_file "$2" "$3" "$4"
  elif [[ $(stat -c '%a:%u' "$3") != "${4#0}:$EUID" ]]; then
    chown "$EUID" "$3"
    chmod "$4" "$3"
  fi
}

# put_text PATH TEXT [ACTION]
put_text() {
  printf '%s' "$2" >"$WORK/text"
  put file "$WORK/text" "$1" 0644 "${3:--}"
}

put_group() {
  local entry
  for entry in "${DECLARED[@]}"; do
    if [[ $entry == "$1 "* ]]; then put_text "${entry#* }" "${FILE_CONTENT[$entry]}" "${FILE_ACTION[$entry]}"; fi
  done
}

# rewrite PATH ACTION COMMAND...: passes a file that is not ours through a filter, keeping its mode and any link to it.
rewrite() {
  local path mode=0644
  path=$(readlink -f "$1")
  if [[ -f $path ]]; then
    mode=$(stat -c %a "$path")
    "${@:3}" <"$path" >"$WORK/rewritten"
  else
    "${@:3}" </dev/null >"$WORK/rewritten"
  fi
  if ! cmp -s "$WORK/rewritten" "$path"; then
    say "editing $1"
    owe "$2"
    replace_file "$WORK/rewritten" "$path" "$mode"
  fi
}

# The block comes first, because the first match in /etc/hosts wins; a cloud-init template keeps its first line.
# A begin mark without its end takes no line with it: those may be the owner's.
with_block() {
  BODY=$1 awk -v begin="$BLOCK_BEGIN" -v end="$BLOCK_END" '
    function block() { if (!placed && ENVIRON["BODY"] != "") print begin "\n" ENVIRON["BODY"] "\n" end; placed = 1 }
    NR == 1 && /^## *template/ { print; next }
    { block() }
    $0 == begin { printf "%s", held; held = ""; inside = 1; next }
    $0 == end { held = ""; inside = 0; next }
    inside { held = held $0 "\n"; next }
    { print }
    END { block(); printf "%s", held }'
}

# put_block PATH BODY [ACTION]
put_block() {
  track block "$1" "${3:--}"
  rewrite "$1" "${3:--}" with_block "$2"
}

another_step_tracks() {
  local record
  for record in "$STATE_DIR"/records/*; do
    if [[ $record != "$(record_path)" ]] && grep -qF "$(printf 'item\t%s\t%s\t' "$1" "$2")" "$record"; then return 0; fi
  done
  return 1
}

# Removes the files and blocks of the last run, and of unfinished ones since, that this one no longer wants.
drop_untracked() {
  local type kind key action
  { cat "$(record_path)" "$(journal_path)" 2>/dev/null || true; } >"$WORK/earlier"
  while IFS=$'\t' read -r type kind key _ action; do
    if [[ $type != item || ! -f $key ]] || is_tracked "$kind" "$key"; then continue; fi
    if another_step_tracks "$kind" "$key"; then continue; fi
    case $kind in
      file)
        say "removing $key"
        owe "$action"
        keep_previous "$key"
        rm "$key"
        ;;
      block) rewrite "$key" "$action" with_block "" ;;
    esac
  done <"$WORK/earlier"
}
