# containerd_version and runc_version are defaults of the artifacts role.

# Empty means kubernetes_image_repository's pause image, in the version that kubeadm expects.
containerd_sandbox_image: ""

# Empty keeps what a member is running with, since changing one of these strands its pods.
# containerd_storage_dir and containerd_state_dir are Kubespray's names.
containerd_root: '{{ default containerd_storage_dir "" }}'
containerd_state: '{{ default containerd_state_dir "" }}'
containerd_snapshotter: ""
containerd_cgroup_driver: ""
containerd_cni_bin_dir: ""
containerd_cni_conf_dir: ""

# TOML text that is merged over the generated config.toml.
containerd_extra_config: ""

# containerd rereads certs.d at each pull, so a restart is only a precaution.
containerd_restart_on_cert_change: true

# How many members are changed at a time. The default is a tenth of the cluster.
containerd_restart_batch: '{{ expr "(cluster_nodes | length + 9) // 10" }}'

# Seconds that containerd gets to become healthy.
containerd_health_timeout: 90
