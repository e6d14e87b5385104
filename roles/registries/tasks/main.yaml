# registry_table maps each host to all of its settings, with PEM text in place of file names.
- name: Read the certificates and settings of the registries
  set_fact:
    registry_table: '{{ default (from_yaml (lookup "template" "table.yaml.hbs")) (dict) true }}'
  no_log: true

- name: Check the registries
  set_fact:
    registry_problems: >-
      {{ expr "lookup('template', 'problems.txt.hbs').splitlines() | map('trim') | select | list" }}
