# A node as the packages of Debian and of Kubernetes lay it out. containerd's unit is already there.
programs /usr /usr/sbin/runc

containerd config default | sed \
  -e 's/SystemdCgroup = false/SystemdCgroup = true/' \
  -e "s|sandbox_image = .*|sandbox_image = \"$REGISTRY/pause:3.10\"|" \
  -e 's|config_path = ""|config_path = "/etc/containerd/certs.d"|' | put /etc/containerd/config.toml

put /lib/systemd/system/kubelet.service <<'END'
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END
put /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
END
echo "KUBELET_EXTRA_ARGS=--node-ip=$ADDRESS,$ADDRESS6" >/etc/default/kubelet

ip address add "$ADDRESS6/64" dev eth1 nodad
echo "$ADDRESS $ENDPOINT" >>/etc/hosts

# The control plane runs outside the guest; see control-plane.ts.
printf '[Socket]\nListenStream=0.0.0.0:6443\nNoDelay=true\n' >/etc/systemd/system/api-relay.socket
printf '[Service]\nExecStart=/lib/systemd/systemd-socket-proxyd 10.0.2.100:6443\n' >/etc/systemd/system/api-relay.service
systemctl enable -q kubelet containerd
systemctl start containerd api-relay.socket

kubeadm init phase certs all --config /root/kubeadm.yaml
kubeadm init phase kubeconfig all --config /root/kubeadm.yaml
