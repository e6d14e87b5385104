#!/bin/sh
# Puts back what save.sh kept, and prints each path that it changed.
set -eu

tail -n +2 "$ROLLBACK/paths" | while IFS= read -r path; do
  copy=$ROLLBACK/files$path
  if [ ! -e "$copy" ]; then
    [ ! -e "$path" ] || { rm -- "$path" && echo "$path"; }
  elif ! cmp -s "$copy" "$path"; then
    target=$(readlink -f -- "$path")
    # The kubelet would take any other name in its folder for one more manifest.
    cp -p "$copy" "${target%/*}/.tsplay-rollback"
    mv -f "${target%/*}/.tsplay-rollback" "$target"
    echo "$path"
  fi
done
[ ! -s "$ROLLBACK/sysctls" ] || sysctl --quiet --load="$ROLLBACK/sysctls"
