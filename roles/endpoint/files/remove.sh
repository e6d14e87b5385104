#!/bin/sh
# Takes SERVICES off the host, and prints those that it had. A config goes last, so that a plan sees a run that was cut off.
set -eu
for name in $SERVICES; do
  case $name in
    tsplay-vip) config=/etc/tsplay-vip.conf check=/usr/local/sbin/tsplay-api-ready ;;
    tsplay-api-relay) config=/etc/tsplay-api-relay.cfg check= ;;
  esac
  unit=/etc/systemd/system/$name.service
  [ -e "$config" ] || [ -e "$unit" ] || [ -e "/run/$name" ] || continue
  [ ! -e "$unit" ] || systemctl disable --quiet "$name"
  [ ! -e "$unit" ] && [ ! -e "/run/$name" ] || systemctl stop "$name"
  rm -f "$unit" $check
  systemctl daemon-reload
  rm -f "$config"
  echo "$name"
done
