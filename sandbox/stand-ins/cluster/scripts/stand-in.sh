#!/bin/sh
# Usage: stand-in PROGRAM [ARGUMENT...]
program=$1
shift
# Small heaps and few threads: five nodes share one machine.
exec node --max-semi-space-size=2 --v8-pool-size=1 "/stand-in/$program.js" "$@"
