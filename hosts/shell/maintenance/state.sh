# shellcheck shell=bash
# What a host keeps while it is under maintenance. docs/dev/architecture.md has the formats.
# needs: lib/observe

MAINTENANCE=$STATE_DIR/maintenance
BOOT_ID=/proc/sys/kernel/random/boot_id

reboot_is_due() { [[ -f $MAINTENANCE/reboot && $(<"$MAINTENANCE/reboot") == "$(<"$BOOT_ID")" ]]; }
