- name: Find the process of {{ component.name }}
  component_process: { name: "{{ component.name }}" }
  register: component_found

# With its old manifest back, any healthy process that runs as that says will do.
- import_tasks: replace.yaml
  vars:
    component_old: { pid: '{{ expr "0 if component.replaced else component_found.pid" }}', logs: "{{ component_found.logs }}" }
