#!/bin/sh
# Prints, as YAML with texts in base64, what a member was given when it joined: the running kubelet's flags,
# the files in PATCHES, and the file K3S_CONFIG.
set -eu
export LC_ALL=C

pid=$(systemctl show --property MainPID --value kubelet)
echo "flags: \"$(cat "/proc/${pid:-0}/cmdline" 2>/dev/null | tr '\0' '\n' | base64 -w 0)\""
echo "config: \"$(cat "$K3S_CONFIG" 2>/dev/null | base64 -w 0)\""

echo 'patches: ['
for file in "$PATCHES"/*.json; do
  [ ! -f "$file" ] || echo "  { file: \"${file##*/}\", text: \"$(base64 -w 0 "$file")\" },"
done
echo '  ]'
