#!/bin/sh
# Makes this host forget its cluster. Reads PROGRAM, CONFIG_DIR and DATA_DIR.
set -eu

# The units leave containers and their shims running when they stop.
for unit in "$PROGRAM" "$PROGRAM-agent"; do
  systemctl stop "$unit" 2>/dev/null || true
  systemctl kill --signal KILL "$unit" 2>/dev/null || true
  [ -e "/etc/systemd/system/$unit.service" ] || continue
  systemctl disable --quiet "$unit"
  rm "/etc/systemd/system/$unit.service"
  systemctl daemon-reload
done
systemctl stop kubepods.slice 2>/dev/null || true

# With its agent gone, what Cilium leaves in the kernel can cut the host off.
for link in cilium_host cilium_net cilium_vxlan; do
  [ ! -e /sys/class/net/$link ] || ip link delete $link
done
for tables in iptables ip6tables; do
  rules=$($tables-save 2>/dev/null) || continue
  case $rules in *CILIUM_*) printf '%s\n' "$rules" | grep -v CILIUM_ | $tables-restore ;; esac
done

# A volume that cannot be unmounted ends the script, before anything under it is deleted.
findmnt --raw --noheadings --output TARGET | grep -E "^(/var/lib/kubelet|/run/$PROGRAM)/" | sort -r |
  while read -r target; do umount "$(printf %b "$target")"; done
rm -rf "$DATA_DIR/agent" "$DATA_DIR/server" "/run/$PROGRAM" /var/lib/kubelet/* /etc/rancher/node
rm -f "$CONFIG_DIR/config.yaml" "$CONFIG_DIR/$PROGRAM.yaml" "$CONFIG_DIR/tsplay-token"
rm -rf /var/lib/tsplay/applied.json /var/lib/tsplay/apply-rollback
