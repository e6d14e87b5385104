# Runs the distribution's join_operation. The marker tells the next run if it was cut off.
- name: Create the directory for the marker
  file: { path: "{{ dirname node_paths.join_marker }}", state: directory }

- name: Note that a join has begun
  copy: { dest: "{{ node_paths.join_marker }}", content: "version: 1\n", mode: "0644" }

- name: Drop what an apply kept of an earlier membership
  file: { path: "{{ node_paths.apply_rollback }}", state: absent }
  when: not node_is_member
  skip_reason: the host is a member

- name: Record what the node is about to be given, for when a setting is taken out again
  copy: { dest: "{{ node_paths.applied }}", content: "{{ node_plan.applied.host }}", mode: "0600" }
  diff: false
  when: node_plan.applied.host != ''
  skip_reason: there is nothing to put back later

- name: Join
  block:
    - name: Run the distribution's steps
      include_role:
        name: kubernetes
        tasks_from: "{{ cluster_distribution.steps }}/{{ join_operation }}"
        apply:
          environment: { PATH: "{{ node_paths.programs }}" }
  rescue:
    # kubeadm itself says only that it waited too long.
    - name: Say why the node did not join
      kubelet_blame:
        msg: "{{ ansible_failed_task.name }}: {{ trim (default ansible_failed_result.stderr (default ansible_failed_result.msg 'failed') true) }}"

- name: Note that the join is finished
  file: { path: "{{ node_paths.join_marker }}", state: absent }
