#!/bin/sh
# Makes this host forget its cluster. ETCD_DIR is the data of kubeadm's own etcd, on a control-plane host.
set -eu
command -v kubeadm >/dev/null || exit 0

# The member has already left etcd, and with no manifest that phase would empty /var/lib/etcd, whoever keeps data there.
kubeadm reset --force --skip-phases=remove-etcd-member --cri-socket=unix:///run/containerd/containerd.sock --cert-dir="$CERT_DIR"
rm -f "$CA"
rm -rf /etc/kubernetes/tsplay /var/lib/tsplay/applied.json /var/lib/tsplay/apply-rollback
systemctl disable --quiet kubelet || true
[ -z "$ETCD_DIR" ] || rm -rf "$ETCD_DIR/member"

unit=/etc/systemd/system/tsplay-pod-network.service
conf_dir=
if [ -e $unit ]; then
  conf_dir=$(sed -n 's/.*CNI_CONF_DIR=\([^"]*\).*/\1/p' $unit)
  systemctl disable --now --quiet tsplay-pod-network
fi
rm -rf "${conf_dir:-/etc/cni/net.d}/10-tsplay.conflist" /usr/local/sbin/tsplay-pod-network /run/tsplay-pod-network $unit
systemctl daemon-reload
