# The same, but for what needs "tsplay apply": a member keeps the virtual address that it has, and nothing is taken away.
- name: Have the endpoint follow the control plane
  include_tasks: work.yaml
  vars: { endpoint_work: "{{ node_plan.endpoint.following }}" }
  when: node_plan.endpoint.following.due
  skip_reason: the host needs no relay or virtual address of tsplay's, or has them
