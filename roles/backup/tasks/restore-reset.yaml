- import_role: { name: kubernetes, tasks_from: kubeadm/reset }
  vars: { removal: "{{ restore_self.removal }}" }

- name: Delete what belonged to the old node
  file: { path: "{{ item }}", state: absent }
  loop: "{{ restore_self.leftovers }}"

# The node may get another subnet.
- name: Delete the built-in pod network's bridge
  command: { cmd: ip link delete cni0, removes: /sys/class/net/cni0 }
  environment: { PATH: "{{ node_paths.programs }}" }
  when: cluster_pod_network != ''
  skip_reason: the cluster has another pod network
