# Runs in a guest, after test/lab/guest/by-hand.sh: the least that makes it a worker. See join.ts.
tar -xzf /root/artifacts/containerd-*.tar.gz -C /usr/local
mkdir -p /opt/cni/bin
tar -xzf /root/artifacts/cni-plugins-*.tgz -C /opt/cni/bin
mv /root/artifacts/runc.amd64 /usr/local/sbin/runc
mv /root/artifacts/kube* /usr/local/bin/
chmod 755 /usr/local/sbin/runc /usr/local/bin/kube*
systemctl enable -q kubelet containerd
systemctl start containerd
$JOIN
