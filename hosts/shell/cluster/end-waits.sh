# shellcheck shell=bash
# Tells the steps that wait for pods that their run has failed.

main() { touch "$RUN_FAILED"; }
