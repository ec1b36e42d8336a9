# shellcheck shell=bash
# The frame of every step: lock, log, waiting, and a failure report that names the cause.

RUN_DIR=/run/gpuplane
LOG_DIR=/var/log/gpuplane
LOCK_WAIT_SECONDS=300

# The connection may be gone by now. The step goes on, so that it leaves the host whole.
say() {
  printf '%s\n' "$*"
  printf '%s\n' "$*" >&4 2>/dev/null || true
}

# What a step hands back to the program. It may be secret, so it stays out of the log.
# The mark sets it apart from whatever the login shell has printed.
result() { { printf '\n%s\n' '--- gpuplane result' && cat; } >&3; }

fail() {
  printf '%s\n' "$*" >"$WORK/cause"
  exit 1
}

# intent_is WORD: this run's revision asks for it.
intent_is() { [[ $REVISION == "$1"-* ]]; }

# wait_for SECONDS WHAT COMMAND...
wait_for() {
  local limit=$1 what=$2 started=$SECONDS announced=false tried=$SECONDS
  shift 2
  until "$@" >"$WORK/last-try" 2>&1; do
    if ((SECONDS - started >= limit)); then
      cat "$WORK/last-try"
      fail "Gave up after $limit s of waiting for $what."
    fi
    $announced || say "waiting for $what"
    if ! $announced || [[ $LOCK == host && $((SECONDS - started)) -lt 30 ]]; then
      sleep 0.5
    else
      sleep "$(pause_after $((SECONDS - tried)) $((started + limit - SECONDS)))"
    fi
    announced=true tried=$SECONDS
  done
}

# pause_after SECONDS-TAKEN SECONDS-LEFT. Slow answers mean a busy machine, which more questions would only hold up.
pause_after() {
  local pause=$(($1 < 1 ? 2 : $1 > 10 ? 20 : 2 * $1))
  echo $((pause < $2 ? pause : $2 > 0 ? $2 : 0))
}

# Names the command whose output explains a failure from here on.
explain_with() { EXPLAIN=("$@"); }

# Names the command that takes a half-made change back, should the step fail from here on.
undo_with() { UNDO=("$@"); }

# A service that crashes is soon started again, so the journal's end may not say why. Its last exit does.
journal_of() {
  echo "--- journal of $1"
  # At each restart of containerd, systemd writes three lines about every container that outlives it.
  journalctl --unit "$1" --lines 300 --no-pager --output cat | awk '
    !/left-over process|remains running|unclean termination/ { lines[++count] = $0 }
    /Main process exited/ { exited = count }
    END {
      for (n = 1; n <= count; n++) {
        if (n > count - 12 || (n >= exited - 3 && n <= exited)) print lines[n]
        else if (exited && n == exited + 1) print "..."
      }
    }'
}

report_failure() {
  local first=$LOG_DIR/$STEP.first-failure.log
  if [[ -s $WORK/cause ]]; then cat "$WORK/cause"; else echo "This command failed: $FAILED_COMMAND"; fi
  if [[ -s $LOG ]]; then
    echo "--- end of $LOG on $(uname -n)"
    tail -n 15 "$LOG"
  fi
  if ((${#EXPLAIN[@]})); then "${EXPLAIN[@]}" 2>&1; fi
  if ((${#UNDO[@]})); then
    echo "--- taking the change back"
    (
      set -e
      "${UNDO[@]}"
    ) 2>&1
  fi
  if [[ -e $first ]]; then echo "An earlier try failed too; its report is in $first."; fi
}

finish_step() {
  local status=$? first=$LOG_DIR/$STEP.first-failure.log
  trap - ERR
  set +e
  if ((status == 0)); then
    rm -f "$first"
  else
    report_failure | sed -E 's/\b([a-z0-9]{6})\.[a-z0-9]{16}\b/\1.[secret]/g' | cut -c 1-400 >"$WORK/report"
    [[ -e $first ]] || cp "$WORK/report" "$first"
    cat "$WORK/report" >&4
  fi
  rm -rf "$WORK"
  exit "$status"
}

# take_lock NAME: in place of the one that the step holds so far.
take_lock() {
  LOCK=$1
  exec 9>>"$RUN_DIR/$LOCK.lock"
  flock --wait "$LOCK_WAIT_SECONDS" 9 && return 0
  echo "Another gpuplane step has held $RUN_DIR/$LOCK.lock for $LOCK_WAIT_SECONDS s. Run again when it has ended." >&2
  exit 1
}

# run_step VERB REVISION
run_step() {
  set -Eeuo pipefail
  shopt -s inherit_errexit nullglob
  umask 022
  cd /
  # shellcheck disable=SC2034 # the steps read them
  VERB=$1 REVISION=$2
  LOG=$LOG_DIR/$STEP.log WORK=$RUN_DIR/$STEP.work EXPLAIN=() UNDO=() FAILED_COMMAND=unknown
  install -d -m 0700 "$RUN_DIR" "$LOG_DIR"
  take_lock "$LOCK"
  rm -rf "$WORK"
  install -d -m 0700 "$WORK"
  : >"$LOG"
  exec 3>&1 4>&2 >>"$LOG" 2>&1
  trap : PIPE HUP
  # BASH_COMMAND is the text before expansion, so it holds no secret.
  trap 'FAILED_COMMAND="$BASH_COMMAND (in ${FUNCNAME[0]:-main}, exit status $?)"' ERR
  trap 'fail "The step ran past its time limit or was told to stop."' TERM
  trap finish_step EXIT
  main
}
