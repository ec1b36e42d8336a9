# shellcheck shell=bash
# Tells the steps that wait for pods that their run has failed.
# needs: lib/pods

main() { touch "$RUN_FAILED"; }
