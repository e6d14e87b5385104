- name: Install the CNI plugins
  unarchive: { src: "{{ node_plan.kubeadm.files.cni_plugins }}", dest: "{{ node_plan.containerd.settings.cni_bin_dir }}", owner: root, group: root }
