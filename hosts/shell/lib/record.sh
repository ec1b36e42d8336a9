# shellcheck shell=bash
# What a step left on the host, and what it still owes. docs/dev/architecture.md has the format.
# needs: lib/observe lib/files

RECORD_FORMAT=1
TRACKED=()

# There from a step's start to its end, with all that it has tracked so far.
journal_path() { echo "$STATE_DIR/unfinished/$STEP"; }

record_path() { echo "$STATE_DIR/records/$STEP"; }

# recorded note KEY, or recorded item KIND KEY
recorded() {
  local prefix line
  printf -v prefix '%s\t' "$@"
  [[ -f $(record_path) ]] || return 0
  while IFS= read -r line; do
    if [[ $line == "$prefix"* ]]; then
      line=${line#"$prefix"}
      echo "${line%%$'\t'*}"
    fi
  done <"$(record_path)"
}

note_changed() { [[ $(recorded note "$1") != "${NOTES[$1]}" ]]; }

# is_granted WORD: this run's revision asks for it, and no earlier run has done it.
is_granted() { intent_is "$1" && [[ $REVISION != "$(recorded revision)" ]]; }

as_recorded() { [[ $(observe "$1" "$2") == "$(recorded item "$1" "$2")" ]]; }

# track KIND KEY [ACTION]: ACTION is what a change to it makes necessary.
track() {
  TRACKED+=("$1"$'\t'"$2"$'\t'"${3:--}")
  if [[ -f $(journal_path) ]]; then printf 'item\t%s\t%s\t-\t%s\n' "$1" "$2" "${3:--}" >>"$(journal_path)"; fi
}

is_tracked() {
  local item
  for item in "${TRACKED[@]}"; do [[ $item == "$1"$'\t'"$2"$'\t'* ]] && return 0; done
  return 1
}

# An action is owed on disk before the change that needs it, so that an interrupted run cannot forget it.
owe() {
  local action
  mkdir -p "$STATE_DIR/owed"
  for action in ${1//,/ }; do
    [[ $action == - ]] || touch "$STATE_DIR/owed/$STEP.$action"
  done
}

is_owed() { [[ -e $STATE_DIR/owed/$STEP.$1 ]]; }

# settle ACTION COMMAND...
settle() {
  is_owed "$1" || return 0
  "${@:2}"
  rm "$STATE_DIR/owed/$STEP.$1"
}

begin_record() {
  install -d -m 0700 "$STATE_DIR" "$STATE_DIR/records" "$STATE_DIR/unfinished"
  touch "$(journal_path)"
}

# record_note KEY [VALUE]: for a part of the step that is done, whatever becomes of the rest.
record_note() {
  [[ -f $(record_path) ]] || return 0
  {
    awk -F '\t' -v key="$1" '$1 != "end" && !($1 == "note" && $2 == key)' "$(record_path)"
    printf 'note\t%s\t%s\nend\n' "$1" "${2:-${NOTES[$1]}}"
  } >"$WORK/record"
  replace_file "$WORK/record" "$(record_path)" 0600
}

write_record() {
  local item kind key action value
  {
    printf 'format\t%s\nrevision\t%s\n' "$RECORD_FORMAT" "$REVISION"
    for key in "${!NOTES[@]}"; do printf 'note\t%s\t%s\n' "$key" "${NOTES[$key]}"; done
    for item in "${TRACKED[@]}"; do
      IFS=$'\t' read -r kind key action <<<"$item"
      if [[ $kind == program ]] && value=$(stamp_of "$key"); then printf 'stamp\t%s\t%s\n' "$key" "$value"; fi
      value=$(observe "$kind" "$key")
      printf 'item\t%s\t%s\t%s\t%s\n' "$kind" "$key" "${value:--}" "$action"
    done
    echo end
  } >"$WORK/record"
  replace_file "$WORK/record" "$(record_path)" 0600
  rm -f "$(journal_path)"
}
