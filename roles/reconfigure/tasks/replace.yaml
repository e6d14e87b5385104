# The kubelet starts it again. It does all of this by itself for a manifest that has changed.
- name: End the process of {{ component.name }}
  shell: kill {{ int component_old.pid }} || [ ! -e /proc/{{ int component_old.pid }} ]
  when: not component.replaced and component_old.pid != 0
  skip_reason: the kubelet replaces the pod, or it was not running

- name: Wait until the new {{ component.name }} is healthy
  component_wait: { name: "{{ component.name }}", after: "{{ component_old }}", timeout: "{{ node_plan.settings.apply_timeout }}" }
