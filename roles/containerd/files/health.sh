#!/bin/sh
# Waits up to TIMEOUT seconds until containerd serves CRI, then prints the version of the running process.
# A config that the CRI plugin rejects leaves containerd itself up, so "active" proves nothing.
set -u

main_pid() { systemctl show containerd --property MainPID --value; }
deadline=$(($(date +%s) + TIMEOUT))

while :; do
  pid=$(main_pid)
  cri=
  [ "$pid" = 0 ] || cri=$(timeout 30 "$CTR" --address "$SOCKET" plugins list 2>/dev/null | grep -E '^io.containerd.(grpc.v1 +cri|cri.v1) ')
  case $cri in
    *error* | *skip*) echo "containerd started, but its CRI plugin did not load" >&2; exit 1 ;;
    *grpc.v1*ok*)
      case $(tr '\0' ' ' <"/proc/$pid/cmdline") in
        *' --config /etc/containerd/config.toml '*) ;;
        *' --config'* | *' -c '*) echo 'a drop-in makes containerd read another config: see "systemctl cat containerd"' >&2; exit 1 ;;
      esac
      # CRI can still bring the process down while it recovers its state.
      sleep "$SETTLE"
      [ "$pid" != "$(main_pid)" ] || exec "/proc/$pid/exe" --version ;;
  esac
  [ "$(date +%s)" -lt "$deadline" ] || { echo "containerd did not serve CRI within $TIMEOUT s" >&2; exit 1; }
  sleep 1
done
