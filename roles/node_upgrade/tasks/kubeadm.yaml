# kubeadm alone first: a kubelet must not be newer than the API server.
- name: Install the new kubeadm
  copy:
    src: "{{ artifact_root }}/kubernetes/{{ kubernetes_release }}/{{ node_arch }}/kubeadm"
    dest: /usr/local/bin/kubeadm
    mode: "0755"

- name: Write what kubeadm reads
  import_role: { name: cluster_settings, tasks_from: kubeadm }

- name: Run kubeadm upgrade
  command:
    argv: >-
      {{ expr "['kubeadm', 'upgrade'] + (['apply', 'v' ~ kubernetes_release, '--yes'] if node_upgrade_leads else ['node'])
               + node_upgrade_options" }}
