# Takes the cluster back to a backup, on its own hosts or on blank ones: -e backup_file=FILE. The API is down meanwhile.
- name: Restore the control plane
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  shardable: false
  tasks:
    # A damaged backup, or one from another cluster, is refused here.
    - import_role: { name: backup, tasks_from: restore-check }
    - any_errors_fatal: true
      block:
        - import_role: { name: artifacts }
          vars: { artifacts: "{{ restore_self.artifacts }}" }
        - name: Say what will happen, and ask
          restore_confirm:
          run_once: true
    - name: End the check
      meta: end_play
      when: ansible_check_mode

    - any_errors_fatal: true
      when: restore_self.control_plane
      skip_reason: it is a worker
      block:
        - import_role: { name: configure_os }
          when: restore_self.part == 'founds' and node_plan.os.due
          skip_reason: the host gets no new control plane, or skip_configure_os is set
        - import_role: { name: backup, tasks_from: restore-unpack }
          when: restore_self.part != 'joins'
          skip_reason: the host joins later
        - import_role: { name: backup, tasks_from: restore-stop }
        - import_role: { name: backup, tasks_from: restore-start }
          when: restore_self.part == 'restores'
          skip_reason: the host has no control plane that fits the backup
        # If no host has one that fits, the first gets one as in create-cluster.yaml.
        - when: restore_self.part == 'founds'
          skip_reason: the host gets no new control plane here
          block:
            - import_role: { name: cluster, tasks_from: host }
            - import_role: { name: containerd }
            - import_role: { name: kubernetes }
            - import_role: { name: join, tasks_from: marked }
              vars: { join_operation: restore }
    - import_role: { name: backup, tasks_from: restore-nodes }

- name: Add the hosts that are not members
  import_playbook: add-node.yaml
  when: not ansible_check_mode
  skip_reason: this is a check

- name: Finish the restore
  hosts: kube_control_plane
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  tasks:
    - when: not ansible_check_mode
      skip_reason: this is a check
      block:
        - import_role: { name: backup, tasks_from: restore-ready }
          when: restore_self.part == 'founds'
          skip_reason: the node has reported
        - import_role: { name: backup, tasks_from: timer }
