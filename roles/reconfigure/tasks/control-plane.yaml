# Once, or once for each stage of a change of encryption_secret.
- name: Write every Secret again, before the old key goes
  script: rewrite-secrets.sh
  environment:
    KUBECTL: '{{ join cluster_kubectl " " }}'
  when: reconfigure_round > 0 and reconfigure_stage == 'final'
  skip_reason: no key is about to go
  run_once: true
  delegate_to: "{{ cluster_delegate }}"
  any_errors_fatal: true
  # A Secret that someone changes meanwhile is a conflict.
  register: reconfigure_secrets
  until: reconfigure_secrets.rc == 0
  retries: 5
  delay: 5

- name: Give each host its turn
  when: node_plan.reconfigure.due or apply_work.stages | length > 1
  skip_reason: it runs what is declared
  any_errors_fatal: true
  block:
    - name: Repair the sick control-plane hosts
      when: node_plan.reconfigure.turn == 'sick_control_plane'
      skip_reason: it is not a sick control-plane host
      throttle: 1
      block: [include_tasks: host.yaml]

    - name: Change the healthy control-plane hosts
      when: node_plan.reconfigure.turn == 'control_plane'
      skip_reason: it is not a healthy control-plane host
      throttle: 1
      block: [include_tasks: host.yaml]
