# A run that was cut off between a bad change and its rollback may have left no API server to plan with.
- name: Look for a rollout that was cut off
  stat: { path: "{{ reconfigure_rollback }}/paths" }
  when: "'kube_control_plane' in group_names"
  skip_reason: it is a worker
  register: reconfigure_cut

- name: Bring the host's API server back
  when: reconfigure_cut.stat.exists | default(false)
  skip_reason: no rollout was cut off here
  block:
    - name: See whether the API server is only starting
      component_wait: { name: kube-apiserver, timeout: "{{ apply_timeout }}" }
  rescue:
    - name: Ask before going back
      apply_confirm:
        msg: No API server answers, and an apply was cut off on {{ inventory_hostname }}. It will get its old files again.
      when: apply_asks | default(false) | bool
      skip_reason: this was agreed

    # The copies stay, so the plan goes on to finish the rollout.
    - name: Restore the old files
      script: restore.sh
      environment: { ROLLBACK: "{{ reconfigure_rollback }}" }
      register: reconfigure_restored

    - name: Wait until the old etcd is healthy
      component_wait: { name: etcd, patient: true, timeout: "{{ apply_timeout }}" }
      when: "'/etcd.yaml' in reconfigure_restored.stdout"
      skip_reason: its manifest had not been changed

    - name: Wait until the old API server is healthy
      component_wait: { name: kube-apiserver, patient: true, timeout: "{{ apply_timeout }}" }

- import_role: { name: cluster, tasks_from: ask }
