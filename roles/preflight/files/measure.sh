#!/bin/sh
# Prints, as YAML, the TCP ports that are listened on and the free megabytes under each line of FOLDERS.
echo 'ports: ['
cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | while read -r _ local _ state _; do
  [ "$state" != 0A ] || printf '  %d,\n' "0x${local##*:}"
done
echo '  ]'

echo 'free_mb:'
printf '%s\n' "$FOLDERS" | while IFS= read -r folder; do
  until [ -e "$folder" ]; do folder=$(dirname -- "$folder"); done
  df -Pk -- "$folder" | { read -r _ && read -r _ _ _ free _ && echo "- $((free / 1024))"; }
done
