- import_tasks: compare.yaml

- name: Bring the add-ons in line
  include_tasks: turns.yaml
  when: addons_work.turns | default([]) | length > 0
  skip_reason: they are as declared, or another host sees to them
