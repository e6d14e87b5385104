#!/bin/sh
# Prints what the etcd process runs, as JSON. The version is empty if there is no process.
pid=$(systemctl show --property MainPID --value etcd) || exit
version=$("/proc/$pid/exe" --version 2>/dev/null | sed -n 's/^etcd Version: //p')
environ=$(base64 "/proc/$pid/environ" 2>/dev/null | tr -d '\n')
flags=false
[ "$(cat "/proc/$pid/cmdline" 2>/dev/null | tr -cd '\0' | wc -c)" -le 1 ] || flags=true
inherited=$(systemctl show-environment | base64 | tr -d '\n')
echo "{\"version\": \"$version\", \"flags\": $flags, \"environ\": \"$environ\", \"inherited\": \"$inherited\"}"
