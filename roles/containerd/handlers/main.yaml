- name: Note the change to certs.d
  debug:
    msg: The registries' files have changed.
  when: containerd_restart_on_cert_change | bool
  skip_reason: containerd_restart_on_cert_change is off, and containerd rereads certs.d by itself
  changed_when: true
  notify: Restart containerd

- name: Restart containerd
  systemd: { name: containerd, state: restarted, daemon_reload: true }
  when: not containerd_only_planned
  skip_reason: this is a check, and containerd is not installed yet
