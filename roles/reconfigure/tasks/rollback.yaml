- name: Note what failed
  set_fact:
    reconfigure_failure: "{{ ansible_failed_task.name }}: {{ reconfigure_cause }}"
    reconfigure_relapse: ""

- name: Go back to the old files
  block:
    - name: Restore the old files
      script: restore.sh
      environment: "{{ reconfigure_environment }}"

    - import_tasks: kubelet.yaml
      vars: { kubelet_expected: { port: "{{ node_changes.kubelet.old_port }}", flags: {}, keys: [] } }
      when: not node_changes.kubelet.was_sick
      skip_reason: it was not healthy before either

    - name: Bring each component back
      include_tasks: component-back.yaml
      loop: "{{ node_changes.components }}"
      loop_control: { loop_var: component, label: "{{ component.name }}" }
      when: component.ran and (component.name in reconfigure_begun or node_changes.resumed)
      skip_reason: it was not touched, or did not run before either

    - import_tasks: ready.yaml
      when: not node_changes.kubelet.was_sick
      skip_reason: it was not healthy before either

    - import_tasks: done.yaml
  rescue:
    - name: Note that the way back failed too
      set_fact: { reconfigure_relapse: "{{ reconfigure_cause }}" }

- name: Stop the rollout
  fail:
    msg: |-
      {{ reconfigure_failure }}
      {{#if reconfigure_relapse}}
      The host was given its old files again, but is NOT healthy: {{ reconfigure_relapse }}
      {{else if node_changes.kubelet.was_sick}}
      The host has its old files again. It was not healthy before either.
      {{else}}
      The host has its old files again, and runs as it did.
      {{/if}}
      {{#if (ne node_plan.reconfigure.turn "sick_workers")}}
      The rollout has stopped: members that were waiting for their turn have not been touched.
      {{/if}}
