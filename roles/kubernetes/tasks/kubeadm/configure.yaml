- name: Keep the kubelet running
  systemd: { name: kubelet, state: started, enabled: true }
  when: node_plan.start_kubelet
  skip_reason: "{{#if node_is_member}}it runs, or this playbook leaves it alone{{else}}{{ node_name }} has not joined yet{{/if}}"

- import_role: { name: endpoint, tasks_from: follow }
