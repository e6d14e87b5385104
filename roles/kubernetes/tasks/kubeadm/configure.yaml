- name: Keep the kubelet running
  systemd: { name: kubelet, state: started, enabled: true }
  when: node_plan.start_kubelet
  skip_reason: "{{#if node_is_member}}it runs, or this playbook leaves it alone{{else}}{{ node_name }} has not joined yet{{/if}}"

- name: Relay the loopback to the API servers
  include_tasks: relay.yaml
  when: node_plan.relay is not none and (node_is_member or not ansible_check_mode)
  skip_reason: "{{#if node_plan.relay}}this is a check{{else}}the node needs no relay of tsplay's{{/if}}"
