# What every way of setting up a node has in common. A layout's script follows this one; see layouts.ts.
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

get() { curl -fsS "$ARTIFACTS/$1"; }
put() { install -D -m "${2:-644}" /dev/stdin "$1"; }

# Takes the prefix under which they go, and the path of runc.
programs() {
  mkdir -p /opt/cni/bin
  get "containerd/$CONTAINERD/amd64/containerd-$CONTAINERD-linux-amd64.tar.gz" | tar -xz -C "$1"
  get "cni-plugins/$CNI/amd64/cni-plugins-linux-amd64-v$CNI.tgz" | tar -xz -C /opt/cni/bin
  get "runc/$RUNC/amd64/runc.amd64" | put "$2" 755
  for program in kubeadm kubelet kubectl; do get "kubernetes/$KUBERNETES/amd64/$program" >"$1/bin/$program"; done
  chmod 755 "$1"/bin/kube*
}

put "/etc/containerd/certs.d/$REGISTRY/ca.crt" </root/registry-ca.crt
