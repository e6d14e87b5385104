# Brings the members' OS, kubelet and control plane to what is declared. One that turns unhealthy is rolled back.
- name: Change the control plane
  include_tasks: control-plane.yaml
  loop: "{{ apply_work.stages }}"
  loop_control: { loop_var: reconfigure_stage, index_var: reconfigure_round }

- name: Change the workers
  when: node_plan.reconfigure.due and node_plan.reconfigure.turn == 'workers'
  skip_reason: it is not this host's turn, or it runs what is declared
  throttle: "{{ node_plan.settings.apply_batch }}"
  any_errors_fatal: true
  block: [include_tasks: host.yaml]

# They may fail for reasons of their own, which are no reason to stop.
- name: Repair the sick workers
  when: node_plan.reconfigure.due and node_plan.reconfigure.turn == 'sick_workers'
  skip_reason: it is not a sick worker
  throttle: "{{ node_plan.settings.apply_batch }}"
  block: [include_tasks: host.yaml]
