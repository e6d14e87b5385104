- name: Point out what this playbook leaves as it is
  when: apply_work is not defined
  skip_reason: the plan has listed it
  block:
    - name: Point out settings that the node does not have
      cluster_differences: { of: node }

    - name: Point out settings that the running cluster does not have
      cluster_differences: { of: cluster }
      run_once: true
