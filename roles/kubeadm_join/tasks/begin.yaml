- name: Create the directories for the join
  file: { path: "{{ item }}", state: directory }
  loop: ["{{ dirname node_join_marker }}", "{{ dirname kubeadm_join_config }}"]

- name: Note that a join has begun
  copy:
    dest: "{{ node_join_marker }}"
    content: "version: 1\n"
    mode: "0644"

- name: Clear what an earlier join left
  when: node_needs_reset
  skip_reason: the host holds nothing of an earlier join
  block:
    - name: Reset the host
      command:
        argv: [kubeadm, reset, --force, "--cri-socket={{ kubeadm_cri_socket }}"]

    - name: Delete the node that it registered
      command:
        argv: '{{ flatten (list cluster_kubectl "delete" "node" node_name "--ignore-not-found") }}'
      delegate_to: "{{ cluster_delegate }}"
      when: node_record | length > 0
      skip_reason: it registered none

- name: Write what kubeadm reads
  import_role: { name: cluster_settings, tasks_from: kubeadm }
