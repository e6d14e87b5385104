- name: Work out the new files
  node_changes:
    stage: '{{ default reconfigure_stage "final" }}'
    again: '{{ expr "reconfigure_round | default(0) > 0" }}'

- name: Check that the cluster can spare the host's components
  control_plane_spare: { name: "{{ item.name }}" }
  loop: "{{ node_changes.components }}"
  loop_control: { label: "{{ item.name }}" }

- name: Keep the files for a rollback
  script: save.sh
  environment:
    - "{{ reconfigure_environment }}"
    - PATHS: "{{#each node_changes.paths as |path|}}{{ path }}\n{{/each}}"
      SYSCTLS: "{{ node_changes.old_sysctls }}"

- name: Change the host
  block:
    - name: Note that nothing has been restarted yet
      set_fact: { reconfigure_begun: [] }

    - name: Create the directories
      file: { path: "{{ item }}", state: directory }
      loop: "{{ node_changes.folders }}"

    - import_tasks: os.yaml

    - name: Install the CNI plugins
      import_role: { name: kubernetes, tasks_from: kubeadm/cni }
      when: node_changes.installs_cni
      skip_reason: they are as declared

    # First, since it is the kubelet that replaces the static pods.
    - name: Write the kubelet's files
      import_tasks: write.yaml
      vars: { reconfigure_files: "{{ node_changes.kubelet.files }}" }

    - import_tasks: kubelet.yaml
      vars: { kubelet_expected: "{{ node_changes.kubelet }}" }

    - name: Change each component in turn
      include_tasks: component.yaml
      loop: "{{ node_changes.components }}"
      loop_control: { loop_var: component, label: "{{ component.name }}" }

    - name: Wait for the components that depend on those
      component_wait: { name: "{{ item }}", patient: true, timeout: "{{ node_plan.settings.apply_timeout }}" }
      loop: "{{ node_changes.bystanders }}"

    - import_tasks: ready.yaml

    - name: Record what is now set
      import_tasks: write.yaml
      vars: { reconfigure_files: "{{ node_changes.records }}" }

    - name: Remove the files that are no longer declared
      file: { path: "{{ item }}", state: absent }
      loop: "{{ node_changes.removals }}"

    - name: Set the control-plane taint
      command:
        argv: '{{ flatten (list cluster_kubectl "taint" "node" node_name "--overwrite" node_changes.taint) }}'
      delegate_to: "{{ cluster_delegate }}"
      when: node_changes.taint != ''
      skip_reason: it is as declared
  rescue:
    - import_tasks: rollback.yaml

- import_tasks: done.yaml
