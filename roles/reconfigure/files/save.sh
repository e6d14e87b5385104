#!/bin/sh
# Keeps a copy of each line of PATHS under ROLLBACK, and the kernel's values in SYSCTLS.
# What a cut-off run has kept is not replaced: that is the last state known to work.
set -eu

if [ ! -e "$ROLLBACK/paths" ]; then
  rm -rf "$ROLLBACK"
  install -d "${ROLLBACK%/*}"
  install -d -m 0700 "$ROLLBACK"
  printf %s "$SYSCTLS" >"$ROLLBACK/sysctls"
  echo 'version: 1' >"$ROLLBACK/next"
else
  cp "$ROLLBACK/paths" "$ROLLBACK/next"
fi

printf '%s\n' "$PATHS" | while IFS= read -r path; do
  if [ -z "$path" ] || grep -qxF -- "$path" "$ROLLBACK/next"; then continue; fi
  mkdir -p "$ROLLBACK/files${path%/*}"
  rm -f "$ROLLBACK/files$path"
  [ ! -e "$path" ] || cp -pL -- "$path" "$ROLLBACK/files$path"
  printf '%s\n' "$path" >>"$ROLLBACK/next"
done
sync -f "$ROLLBACK"
mv "$ROLLBACK/next" "$ROLLBACK/paths"
sync -f "$ROLLBACK"
