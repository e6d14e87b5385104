- import_role: { name: kubernetes, tasks_from: kubeadm/reset }
  vars: { removal: "{{ restore_self.removal }}" }

- name: Delete what belonged to the old node
  file: { path: "{{ item }}", state: absent }
  loop: "{{ restore_self.leftovers }}"

- import_role: { name: node_remove, tasks_from: interfaces }
