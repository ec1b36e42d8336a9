#!/bin/sh
# Usage: idle [FILE]
# A placeholder container. FILE exists while it runs.
trap 'rm -f "${1:-}"; exit 0' TERM INT
if [ $# -gt 0 ]; then touch "$1"; fi
sleep 2147483647 &
wait
