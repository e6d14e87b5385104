#!/bin/sh
# Keeps a copy of each line of PATHS under ROLLBACK, or a note that it does not exist.
# What a cut-off run has kept is not replaced: that is the last state known to work.
set -eu

install -d "${ROLLBACK%/*}"
install -d -m 0700 "$ROLLBACK"
[ -e "$ROLLBACK/pid" ] || systemctl show containerd --property MainPID --value >"$ROLLBACK/pid"
touch "$ROLLBACK/paths"

printf '%s\n' "$PATHS" | while IFS= read -r path; do
  if [ -z "$path" ] || grep -qxF -- "$path" "$ROLLBACK/paths"; then continue; fi
  if [ -e "$path" ] || [ -L "$path" ]; then
    mkdir -p "$ROLLBACK/files${path%/*}"
    cp -a -- "$path" "$ROLLBACK/files$path"
  fi
  printf '%s\n' "$path" >>"$ROLLBACK/paths"
done
sync -f "$ROLLBACK"
