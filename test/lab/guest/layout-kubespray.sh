# A control-plane host with Kubespray's paths: a kubelet that reads none of kubeadm's files, and certificates in ssl/.
programs /usr/local /usr/local/bin/runc
mkdir -p /etc/kubernetes/ssl /etc/kubernetes/manifests
ln -s /etc/kubernetes/ssl /etc/kubernetes/pki

ctr oci spec | put /etc/containerd/cri-base.json
put /etc/containerd/config.toml 640 <<END
version = 2
root = "/var/lib/containerd"
state = "/run/containerd"
oom_score = 0

[grpc]
  max_recv_message_size = 16777216
[metrics]
  address = ""
[plugins]
  [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "$REGISTRY/pause:3.10"
    max_container_log_line_size = 16384
    [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "runc"
      snapshotter = "overlayfs"
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        base_runtime_spec = "/etc/containerd/cri-base.json"
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
          SystemdCgroup = true
          BinaryName = "/usr/local/bin/runc"
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
END
put /etc/systemd/system/containerd.service <<'END'
[Service]
Type=notify
ExecStart=/usr/local/bin/containerd
Delegate=yes
KillMode=process
Restart=always
LimitMEMLOCK=infinity
[Install]
WantedBy=multi-user.target
END

put /etc/kubernetes/kubelet-config.yaml 600 <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: /etc/kubernetes/ssl/ca.crt
staticPodPath: /etc/kubernetes/manifests
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///var/run/containerd/containerd.sock
rotateCertificates: true
runtimeRequestTimeout: 10m
maxPods: 77
END
put /etc/kubernetes/kubelet.env 600 <<END
KUBELET_ADDRESS="--node-ip=$ADDRESS"
KUBELET_HOSTNAME="--hostname-override=$NAME"
KUBELET_ARGS="--config=/etc/kubernetes/kubelet-config.yaml \\
--kubeconfig=/etc/kubernetes/kubelet.conf \\
--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\
--housekeeping-interval=60s"
END
put /etc/systemd/system/kubelet.service 600 <<'END'
[Unit]
After=containerd.service
[Service]
EnvironmentFile=-/etc/kubernetes/kubelet.env
ExecStart=/usr/local/bin/kubelet \
  $KUBELET_ADDRESS \
  $KUBELET_HOSTNAME \
  $KUBELET_ARGS
Restart=always
RestartSec=10s
[Install]
WantedBy=multi-user.target
END
systemctl enable -q kubelet containerd
systemctl start containerd

kubeadm init --config /root/kubeadm.yaml --skip-token-print --skip-phases=addon/coredns
# A cluster from before 1.31 has no record of the phase that was skipped.
kubeadm init phase upload-config kubeadm --config /root/kubeadm.yaml
