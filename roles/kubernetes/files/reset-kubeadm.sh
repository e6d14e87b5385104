#!/bin/sh
# Makes this host forget its cluster. ETCD_DIR is the data of kubeadm's own etcd, on a control-plane host.
set -eu
command -v kubeadm >/dev/null || exit 0

# kubeadm empties the folder of the static pods, whoever wrote them.
manifests=/etc/kubernetes/manifests
theirs=/var/lib/tsplay/other-manifests
if [ -d $manifests ]; then
  mkdir -p $theirs
  find $manifests/ -mindepth 1 -maxdepth 1 ! -name .kubelet-keep ! -name etcd.yaml ! -name kube-apiserver.yaml \
    ! -name kube-controller-manager.yaml ! -name kube-scheduler.yaml -exec mv -t $theirs {} +
fi

# With no manifest, the phase that is skipped would empty /var/lib/etcd, whoever keeps data there.
kubeadm reset --force --skip-phases=remove-etcd-member --cri-socket=unix:///run/containerd/containerd.sock --cert-dir="$CERT_DIR"
if [ -d $theirs ]; then
  mkdir -p $manifests
  find $theirs -mindepth 1 -maxdepth 1 -exec mv -t $manifests {} +
  rmdir $theirs
fi
rm -f "$CA" /etc/kubernetes/tsplay-init.yaml
rm -rf /etc/kubernetes/tsplay /var/lib/tsplay/applied.json /var/lib/tsplay/apply-rollback /usr/local/lib/tsplay-helm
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
