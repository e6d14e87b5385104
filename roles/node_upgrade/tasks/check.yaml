# On every node before the first is upgraded. Nothing that runs is changed.
- name: Find what kubeadm's upgrade would drop
  when: node_plan.upgrade.needed and node_plan.kubeadm is not none
  skip_reason: "{{#if node_plan.upgrade.needed}}{{ cluster_distribution.name }} rewrites no settings{{else}}{{ node_name }} runs {{ node_plan.upgrade.from }}{{/if}}"
  any_errors_fatal: true
  block:
    - name: Bring the new programs
      when: not ansible_check_mode
      skip_reason: this is a check
      block:
        - name: Create the directory for the new programs
          file: { path: "{{ node_paths.staged }}", state: directory, mode: "0755" }

        - name: Put the new kubeadm and kubelet aside
          copy: { src: "{{ get node_plan.kubeadm.files item }}", dest: "{{ node_paths.staged }}/{{ item }}", mode: "0755" }
          loop: [kubeadm, kubelet]

    - name: Bring the new images, in which the flags are tried
      import_role: { name: containerd, tasks_from: images }
      when: node_plan.settings.artifact_images and node_plan.containerd.healthy
      skip_reason: artifact_images is off, or containerd does not serve yet

    - name: Stop if a setting cannot be kept
      upgrade_check:

- import_role: { name: backup, tasks_from: before-upgrade }

- name: Note that the node is checked
  set_fact: { upgrade_checked: true }
