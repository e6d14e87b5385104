- name: Install the binary
  copy:
    src: "{{ artifact_root }}/{{ kubernetes_distribution }}/{{ k3s_release }}/{{ node_arch }}/{{ basename artifact_k3s.url }}"
    dest: "{{ k3s_binary }}"
    mode: "0755"
  when: not ansible_check_mode
  skip_reason: this is a check
