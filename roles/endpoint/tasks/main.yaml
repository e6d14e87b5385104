# Makes this host's relay and virtual address as declared. It needs node_plan, and no API server.
- name: Bring the endpoint in line
  include_tasks: work.yaml
  vars: { endpoint_work: "{{ node_plan.endpoint.declared }}" }
  when: node_plan.endpoint.declared.due
  skip_reason: it is as declared
