# Routes and interfaces outlive the program, so pods notice nothing.
- name: Restart the pod network
  systemd: { name: tsplay-pod-network, state: restarted, daemon_reload: true }
