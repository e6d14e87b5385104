#!/bin/sh
# Looks after the files that tsplay keeps in CONFIG_DIR: settings.sh list | save | pull | restore
set -eu
cd "$CONFIG_DIR" 2>/dev/null || exit 0
paths='config.yaml.d/50-tsplay.yaml registries.yaml tsplay-certs'

case $1 in
list) # As YAML: each file's sha256, or "foreign" for a registries.yaml that someone else wrote.
  for file in config.yaml.d/50-tsplay.yaml registries.yaml tsplay-certs/*; do
    [ -f "$file" ] || continue
    sum=$(sha256sum <"$file")
    [ "$file" != registries.yaml ] || grep -q '^# Written by tsplay' "$file" || sum=foreign
    echo "\"$file\": \"${sum%% *}\""
  done
  ;;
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
