#!/bin/sh
# Puts back what save.sh kept, and restarts containerd unless it is still the process from before.
set -eu

[ -e "$ROLLBACK/paths" ] || exit 0
while IFS= read -r path; do
  if [ -e "$ROLLBACK/files$path" ] || [ -L "$ROLLBACK/files$path" ]; then
    mkdir -p "${path%/*}"
    cp -a -- "$ROLLBACK/files$path" "$path.rollback"
    mv -f -- "$path.rollback" "$path"
  else
    rm -f -- "$path"
    # An empty folder would still hide certs.d/_default.
    case $path in /etc/containerd/certs.d/*) rmdir -- "${path%/*}" 2>/dev/null || true ;; esac
  fi
done <"$ROLLBACK/paths"

systemctl daemon-reload
pid=$(systemctl show containerd --property MainPID --value)
if [ "$pid" = 0 ] || [ "$pid" != "$(cat "$ROLLBACK/pid")" ]; then
  # Only tsplay's unit or drop-in writes this again.
  rm -f "$LOADED_CONFIG"
  systemctl reset-failed containerd
  systemctl restart containerd
fi

# The folder itself stays, so that the next run takes this host through the rollout again.
rm -rf "$ROLLBACK/paths" "$ROLLBACK/pid" "$ROLLBACK/files" "$ROLLBACK/release"
