#!/bin/sh
# Has SERVICE run with CONFIG, and prints what that took. A reload keeps the connections, and the address.
set -eu
loaded=/run/$SERVICE/loaded
restart() {
  systemctl restart "$SERVICE"
  echo restarted
  exit
}
[ -e "$loaded" ] && [ ! "/etc/systemd/system/$SERVICE.service" -nt "$loaded" ] || restart
[ "$(cat "$CONFIG")" != "$(cat "$loaded")" ] || exit 0
# The plain relay cannot reload.
! grep -q '^SERVER=' "$CONFIG" "$loaded" || restart
systemctl reload "$SERVICE"
echo reloaded
