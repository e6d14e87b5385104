#!/bin/sh
# Takes the timer for backups off the host, and says so if it had one. The archives stay.
set -eu
units=/etc/systemd/system
[ -e $units/tsplay-backup.timer ] || exit 0
systemctl disable --quiet tsplay-backup.timer
systemctl stop tsplay-backup.timer tsplay-backup.service || :
systemctl reset-failed tsplay-backup.service 2>/dev/null || :
# The timer goes last, since it tells the plan that something is left.
rm -f /usr/local/sbin/tsplay-backup $units/tsplay-backup.service $units/tsplay-backup.timer
systemctl daemon-reload
echo removed
