# Takes the virtual address and the relay off the host, or only endpoint_services. The packages stay. It needs no node_plan.
- name: Take away the endpoint's services
  script: remove.sh
  environment:
    SERVICES: '{{ join (default endpoint_services (list "tsplay-vip" "tsplay-api-relay")) " " }}'
  register: endpoint_removed
  changed_when: endpoint_removed.stdout | trim != ''
