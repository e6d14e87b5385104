#!/bin/sh
# Looks after the files that tsplay keeps in CONFIG_DIR: k3s-files.sh save | pull | restore
set -eu
cd "$CONFIG_DIR"
paths='config.yaml.d/50-tsplay.yaml registries.yaml tsplay-certs tsplay-proxy.env'

case $1 in
save) # What a cut-off run saved is the last state known to work, so it stays.
  [ ! -d "$ROLLBACK" ] || exit 0
  rm -rf "$ROLLBACK.new"
  mkdir -p "$ROLLBACK.new"
  chmod 700 "$ROLLBACK.new"
  for path in $paths; do [ ! -e "$path" ] || cp -a --parents "$path" "$ROLLBACK.new"; done
  mv "$ROLLBACK.new" "$ROLLBACK"
  ;;
pull) # Each word of IMAGES, if there is a change to judge.
  [ -d "$ROLLBACK" ] || exit 0
  for image in $IMAGES; do timeout "$TIMEOUT" "$PROGRAM" crictl pull "$image"; done
  ;;
restore)
  (cd "$ROLLBACK")
  rm -rf $paths
  (cd "$ROLLBACK" && for path in $paths; do [ ! -e "$path" ] || cp -a --parents "$path" "$CONFIG_DIR"; done)
  rm -rf "$ROLLBACK"
  ;;
esac
