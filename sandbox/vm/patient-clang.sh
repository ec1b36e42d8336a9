#!/bin/bash
# Installed as clang in the agent's image. The CNI plugin gives up on a pod after 90 s, and the agent then kills the
# compiler, which under emulation needs longer: no pod would ever start. Here the real one runs on, for the next try.
# A template's folder is named by a digest of all that goes into it, so the arguments identify the result.
[[ $* == */templates/* ]] || exec clang-19 "$@"
object=/tmp/object-$(sha256sum <<<"$*" | cut -d ' ' -f 1)

{ flock 9 && { [[ -e $object ]] || { clang-19 "$@" >"$object.draft" && mv "$object.draft" "$object"; }; }; } \
  9>"$object.lock" >/dev/null 2>>"$object.log" &
wait $! && exec cat "$object"
cat "$object.log" >&2
exit 1
