# The kubelet's unit and its files stay as they are. upgrade_plan says what else is kept, and how.
- import_tasks: crictl.yaml
- import_tasks: patches.yaml

- name: Give kubeadm the node's own settings as patches
  when: upgrade_plan.patches | length > 0
  skip_reason: the node has only the cluster's
  block:
    - name: Create the directory for the node's settings
      file: { path: "{{ node_paths.kubeadm_patches }}", state: directory, mode: "0700" }

    - name: Write the node's settings
      copy: { dest: "{{ node_paths.kubeadm_patches }}/{{ item.file }}", content: "{{ to_json item.patch }}\n", mode: "0600" }
      loop: "{{ upgrade_plan.patches }}"
      no_log: true

# Before the drain, so that a node which kubeadm refuses stays in service.
- name: Run kubeadm upgrade
  command: { argv: "{{ upgrade_plan.command }}" }

- name: Upgrade a kube-proxy that kubeadm has left alone
  include_tasks: proxy.yaml
  when: upgrade_plan.proxy_image != ''
  skip_reason: there is none for this node to upgrade

- import_role: { name: node_upgrade, tasks_from: drain }

- name: Take out the flags that are to be discarded
  replace: { path: "{{ item.path }}", regexp: "{{ item.regexp }}", backup: true }
  loop: "{{ upgrade_plan.deletions }}"
  loop_control: { label: "{{ item.path }}" }
  diff: false

- name: Install the new kubeadm and kubelet
  copy: { src: "{{ node_paths.staged }}/{{ item }}", remote_src: true, dest: "{{ get node_plan.kubeadm.programs item }}", mode: "0755" }
  loop: [kubeadm, kubelet]

- name: Install the new kubectl
  copy: { src: "{{ node_plan.kubeadm.files.kubectl }}", dest: "{{ node_plan.kubeadm.programs.kubectl }}", mode: "0755" }

- import_tasks: cni.yaml
  when: upgrade_plan.installs_cni
  skip_reason: another tool set the node up, and its plugins stay

- name: Restart the kubelet
  systemd: { name: kubelet, state: restarted, enabled: true, daemon_reload: true }

- name: Delete the programs that were put aside
  file: { path: "{{ node_paths.staged }}", state: absent }
