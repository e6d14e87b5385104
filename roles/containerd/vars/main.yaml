containerd_drop_in: /etc/systemd/system/containerd.service.d/zz-tsplay.conf
containerd_environment:
  PATH: "{{ node_paths.programs }}"
  ROLLBACK: "{{ node_paths.containerd_rollback }}"
  LOADED_CONFIG: "{{ node_paths.loaded_config }}"
