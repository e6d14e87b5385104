#!/bin/sh
# Readies this guest for "kubeadm init" the way the kubeadm manual does, with no help from tsplay.
# Its settings come from the environment; see cluster.ts.
set -eu
hostname "$NAME"
echo "$NAME" >/etc/hostname
echo "$ADDRESS $NAME" >>/etc/hosts
swapoff -a
: >/etc/fstab
printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/k8s.conf
modprobe -a overlay br_netfilter
echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/k8s.conf
sysctl -q -p /etc/sysctl.d/k8s.conf

mkdir -p /opt/cni/bin "/etc/containerd/certs.d/$REGISTRY" /usr/local/lib/systemd/system
get() { curl -fsS "$ARTIFACTS/$1"; }
get "containerd/$CONTAINERD/amd64/containerd-$CONTAINERD-linux-amd64.tar.gz" | tar -xz -C /usr/local
get "cni-plugins/$CNI/amd64/cni-plugins-linux-amd64-v$CNI.tgz" | tar -xz -C /opt/cni/bin
get "runc/$RUNC/amd64/runc.amd64" >/usr/local/sbin/runc
for program in kubeadm kubelet kubectl; do get "kubernetes/$KUBERNETES/amd64/$program" >/usr/local/bin/$program; done
chmod 755 /usr/local/sbin/runc /usr/local/bin/kube*

cp /root/registry-ca.crt "/etc/containerd/certs.d/$REGISTRY/ca.crt"
cat >/etc/containerd/config.toml <<EOF
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$REGISTRY/pause:3.10.1"
[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = true
EOF
cat >/usr/local/lib/systemd/system/containerd.service <<'EOF'
[Service]
Type=notify
ExecStart=/usr/local/bin/containerd
Delegate=yes
KillMode=process
Restart=always
[Install]
WantedBy=multi-user.target
EOF
cat >/usr/local/lib/systemd/system/kubelet.service <<'EOF'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
  --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
EOF
cat >/etc/systemd/system/api-relay.socket <<'EOF'
[Socket]
ListenStream=0.0.0.0:6443
NoDelay=true
[Install]
WantedBy=sockets.target
EOF
cat >/etc/systemd/system/api-relay.service <<'EOF'
[Service]
ExecStart=/lib/systemd/systemd-socket-proxyd 10.0.2.100:6443
EOF
systemctl enable -q kubelet containerd api-relay.socket
systemctl start containerd api-relay.socket

kubeadm init phase certs all --config /root/kubeadm.yaml
kubeadm init phase kubeconfig all --config /root/kubeadm.yaml
