#!/bin/sh
# Has SERVICE run with CONFIG, and prints what that took. A reload keeps the connections, and the address.
set -eu
loaded=/run/$SERVICE/loaded
[ ! -e "$loaded" ] || [ "$(cat "$CONFIG")" != "$(cat "$loaded")" ] || exit 0
# The relay of an earlier release keeps no copy. Neither it nor the plain relay can reload.
if [ ! -e "$loaded" ] || grep -q '^SERVER=' "$CONFIG" "$loaded"; then
  systemctl restart "$SERVICE"
  echo restarted
else
  systemctl reload "$SERVICE"
  echo reloaded
fi
