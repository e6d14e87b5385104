- name: Check the nodes, unless the playbook has
  include_tasks: check.yaml
  when: upgrade_checked is not defined
  skip_reason: it has

- name: Say which nodes would be upgraded
  debug:
    msg: "{{ node_name }} would be drained and go from {{ node_plan.upgrade.from }} to {{ node_plan.upgrade.to }}"
  when: node_plan.upgrade.due and ansible_check_mode
  changed_when: true

- name: Upgrade the nodes
  when: node_plan.upgrade.due and not ansible_check_mode
  skip_reason: "{{#if node_plan.upgrade.due}}this is a check{{else}}{{ node_name }} runs {{ node_plan.upgrade.from }}{{/if}}"
  any_errors_fatal: true
  environment:
    PATH: "{{ node_paths.programs }}"
  block:
    - name: Upgrade the first control-plane host
      when: node_plan.upgrade.turn == 'first'
      block: [include_tasks: node.yaml]

    - name: Upgrade the other control-plane hosts
      when: node_plan.upgrade.turn == 'control_plane'
      throttle: 1
      block: [include_tasks: node.yaml]

    - name: Upgrade the workers
      when: node_plan.upgrade.turn == 'workers'
      throttle: "{{ node_plan.settings.upgrade_batch }}"
      block: [include_tasks: node.yaml]
