- name: Restart the kubelet
  systemd: { name: kubelet, state: restarted, daemon_reload: true }

- name: Wait until the new kubelet stays up
  kubelet_wait:
    port: "{{ kubelet_expected.port }}"
    flags: "{{ kubelet_expected.flags }}"
    keys: "{{ kubelet_expected.keys }}"
    timeout: "{{ node_plan.settings.apply_timeout }}"
  register: kubelet_serving
