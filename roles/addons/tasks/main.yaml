- import_tasks: compare.yaml
  vars: { addons_purpose: "{{#if node_plan.settings.prepare_apply}}apply{{else}}create{{/if}}" }

- name: Bring the add-ons in line
  include_tasks: turns.yaml
  when: addons_work.turns | default([]) | length > 0
  skip_reason: they are as declared, or another host sees to them
