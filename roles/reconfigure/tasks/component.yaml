- name: Find the process of {{ component.name }}
  component_process: { name: "{{ component.name }}" }
  register: component_found

- name: Note that {{ component.name }} is being changed
  set_fact: { reconfigure_begun: "{{ flatten (list reconfigure_begun component.name) }}" }

- import_tasks: write.yaml
  vars: { reconfigure_files: "{{ component.files }}" }

- import_tasks: replace.yaml
  vars: { component_old: "{{ component_found }}" }
