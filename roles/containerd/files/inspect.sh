#!/bin/sh
# Prints, as TOML, the config that containerd runs with (credentials left out), then three tables of its own:
# found (the programs), observed (settings seen on the process itself) and files (mode and sha1 by path).
set -u

quote() { printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"; }
text() { echo "$1 = $(quote "$2")"; }
flag() { if [ -n "$2" ]; then echo "$1 = true"; else echo "$1 = false"; fi; }
unit=$(systemctl show containerd --property MainPID,ExecStart,NeedDaemonReload) || exit
property() { printf '%s\n' "$unit" | sed -n "s/^$1=//p"; }

pid=$(property MainPID)
[ "$pid" != 0 ] || pid=
binary=$(property ExecStart | sed -n 's|^{ path=\([^;]*/containerd\) ;.*|\1|p')
[ -x "$binary" ] || binary=$(command -v containerd)

config=/etc/containerd/config.toml
outdated=
if [ -n "$pid" ]; then
  if ! cmp -s "$config" "$LOADED_CONFIG"; then
    outdated=yes
    given=$(tr '\0' ' ' <"/proc/$pid/cmdline" | sed -n 's/.* \(--config\|-c\)[ =]\([^ ]*\).*/\2/p')
    if [ -e "$LOADED_CONFIG" ]; then config=$LOADED_CONFIG; else config=${given:-$config}; fi
  fi
  [ "/proc/$pid/exe" -ef "$binary" ] && [ "$(property NeedDaemonReload)" = no ] || outdated=yes
fi
dump=
[ -z "$binary" ] || dump=$("$binary" --config "$config" config dump 2>/dev/null) || dump=
printf '%s\n' "$dump" | grep -Eiv '^ *(password|auth|identitytoken) ='

echo '[found]'
text binary "$binary"
text version "$([ -z "$binary" ] || "$binary" --version)"
text runc_version "$(runc --version 2>/dev/null | head -n 1)"
flag outdated "$outdated"
flag unfinished "$([ -d "$ROLLBACK" ] && echo yes)"

# Without a record of what it loaded, the file may have been edited since. The process and its containers cannot lie.
echo '[observed]'
if [ -n "$pid" ] && [ ! -e "$LOADED_CONFIG" ]; then
  root=$(ls -l "/proc/$pid/fd" | sed -n 's|.* -> \(.*\)/io.containerd.metadata.v1.bolt/meta.db$|\1|p' | head -n 1)
  [ "$root" -ef "$(printf '%s\n' "$dump" | sed -n "s/^root = [\"']\(.*\).$/\1/p")" ] || text root "$root"
  containers="timeout 30 ${binary%/*}/ctr --address $SOCKET --namespace k8s.io containers"
  container=$($containers list --quiet 2>/dev/null | head -n 1)
  if [ -n "$container" ] && info=$($containers info "$container"); then
    text snapshotter "$(printf '%s\n' "$info" | sed -n 's/^ *"Snapshotter": "\([^"]*\)".*/\1/p')"
    case $(printf '%s\n' "$info" | grep '^ *"cgroupsPath":') in
      *.slice:*) text cgroup_driver systemd ;;
      ?*) text cgroup_driver cgroupfs ;;
    esac
  fi
fi

echo '[files]'
for path in /etc/containerd/config.toml /etc/systemd/system/containerd.service \
  /etc/containerd/certs.d/*/hosts.toml /etc/containerd/certs.d/*/tsplay-*; do
  [ -f "$path" ] || continue
  read -r first <"$path"
  case $path:$first in
    */tsplay-*:* | *:"$HEADER") sum=$(sha1sum <"$path") && text "$(quote "$path")" "$(stat -L -c %a "$path") ${sum%% *}" ;;
    *) text "$(quote "$path")" foreign ;;
  esac
done
