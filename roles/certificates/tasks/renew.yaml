- name: Work out what to renew
  certificates_plan:

- name: Renew the control plane's certificates
  when: certificates_work.any and 'control_plane' in certificates_work.turn
  skip_reason: it is a worker, or none is due
  any_errors_fatal: true
  block:
    - import_tasks: expired.yaml

    - name: Give the sick control-plane hosts their turns
      when: certificates_work.turn == 'sick_control_plane'
      skip_reason: it is healthy
      throttle: 1
      block: [include_tasks: control-plane.yaml]

    - name: Give the healthy control-plane hosts their turns
      when: certificates_work.turn == 'control_plane'
      skip_reason: it has had its turn
      throttle: 1
      block: [include_tasks: control-plane.yaml]

- name: Renew the workers' certificates
  when: certificates_work.any and certificates_work.turn == 'workers'
  skip_reason: it is not a healthy worker, or none is due
  throttle: "{{ node_plan.settings.apply_batch }}"
  any_errors_fatal: true
  block: [include_tasks: node.yaml]

# They are down already, and one that stays so is no reason to stop.
- name: Renew the sick workers' certificates
  when: certificates_work.any and certificates_work.turn == 'sick_workers'
  skip_reason: it is not a sick worker, or none is due
  block: [include_tasks: node.yaml]

# The later phases must not repair what this one has.
- import_role: { name: cluster, tasks_from: observe }
