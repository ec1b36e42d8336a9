#!/bin/bash
# Runs COMMAND once a host has begun to reboot itself, and ends without it if the host goes off in any other way.
# Usage: reset-line.sh INIT_PID FILE COMMAND...
init=$1 file=$2
shift 2

# A process that has ended has no root, even before it is reaped.
while [[ -e /proc/$init/root && ! -e $file ]]; do sleep 1; done
[[ ! -e $file ]] || exec "$@"
