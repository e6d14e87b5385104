#!/bin/sh
# Makes this host forget its cluster. containerd, the binaries, the OS settings and local volumes stay.
# Reads DISTRIBUTION, CONFIG_DIR and DATA_DIR (k3s and k8e), and ETCD_DIR (kubeadm's control plane).
set -eu

remove_unit() {
  [ -e "/etc/systemd/system/$1.service" ] || return 0
  systemctl disable --now --quiet "$1"
  rm "/etc/systemd/system/$1.service"
  systemctl daemon-reload
}

reset_kubeadm() {
  command -v kubeadm >/dev/null || return 0
  # The member has already left etcd, and kubeadm would wait for it to answer.
  kubeadm reset --force --skip-phases=remove-etcd-member --cri-socket=unix:///run/containerd/containerd.sock
  systemctl disable --quiet kubelet || true
  [ -z "$ETCD_DIR" ] || rm -rf "$ETCD_DIR/member"

  conf_dir=$(sed -n 's/.*CNI_CONF_DIR=\([^"]*\).*/\1/p' /etc/systemd/system/tsplay-pod-network.service 2>/dev/null || true)
  remove_unit tsplay-pod-network
  rm -rf "${conf_dir:-/etc/cni/net.d}/10-tsplay.conflist" /usr/local/sbin/tsplay-pod-network /run/tsplay-pod-network
}

reset_k3s() {
  # The units leave containers and their shims running when they stop.
  for unit in "$DISTRIBUTION" "$DISTRIBUTION-agent"; do
    systemctl stop "$unit" 2>/dev/null || true
    systemctl kill --signal KILL "$unit" 2>/dev/null || true
    remove_unit "$unit"
  done
  systemctl stop kubepods.slice 2>/dev/null || true
  # A volume that cannot be unmounted ends the script, before anything under it is deleted.
  findmnt --raw --noheadings --output TARGET | grep -E "^(/var/lib/kubelet|/run/$DISTRIBUTION)/" | sort -r |
    while read -r target; do umount "$(printf %b "$target")"; done
  rm -rf "$DATA_DIR/agent" "$DATA_DIR/server" "/run/$DISTRIBUTION" /var/lib/kubelet/* /etc/rancher/node
  rm -f "$CONFIG_DIR/config.yaml" "$CONFIG_DIR/$DISTRIBUTION.yaml" "$CONFIG_DIR/tsplay-token"
}

if [ "$DISTRIBUTION" = kubeadm ]; then reset_kubeadm; else reset_k3s; fi

# They keep the addresses of a pod subnet that the next node will get.
for link in cni0 tsplay.vxlan flannel.1; do ip link delete $link 2>/dev/null || true; done
rm -f /var/lib/tsplay/joining /var/lib/tsplay/upgrading
