#!/bin/sh
# Usage: wait-for COMMAND [ARGUMENT...]
trap 'exit 1' TERM INT
until "$@"; do
  echo "waiting for: $*"
  sleep 2
done
