#!/bin/sh
# Has SERVICE run with CONFIG, and prints what that took. A reload keeps the connections, and the address.
set -eu
loaded=/run/$SERVICE/loaded
# The relay of an earlier release keeps no copy, and cannot reload.
if [ ! -e "$loaded" ]; then
  systemctl restart "$SERVICE"
  echo restarted
elif [ "$(cat "$CONFIG")" != "$(cat "$loaded")" ]; then
  systemctl reload "$SERVICE"
  echo reloaded
fi
