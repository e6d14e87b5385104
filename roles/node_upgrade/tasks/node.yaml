- name: Create the directory for the marker
  file: { path: "{{ dirname node_upgrade_marker }}", state: directory }

# Never overwritten, so a second run still knows whether it was someone else who cordoned the node.
- name: Note that the upgrade has begun
  copy:
    dest: "{{ node_upgrade_marker }}"
    content: |
      version: 1
      uncordon: {{ to_json (expr "'node.kubernetes.io/unschedulable:NoSchedule' not in node_record.taints") }}
    force: false
    mode: "0644"

# Before the drain, so that a node which kubeadm refuses stays in service.
- name: Upgrade what kubeadm manages
  import_tasks: kubeadm.yaml
  when: kubernetes_distribution == 'kubeadm' and node_needs_upgrade

- name: Move the node's pods elsewhere
  import_role: { name: node_drain }
  vars:
    drain_node: "{{ node_name }}"
  when: cluster_nodes | length > 1
  skip_reason: there is no other node for them

- name: Upgrade the kubelet
  import_tasks: kubelet.yaml
  when: kubernetes_distribution == 'kubeadm' and node_needs_upgrade

- name: Upgrade k3s or k8e
  import_role: { name: k3s, tasks_from: upgrade }
  when: kubernetes_distribution != 'kubeadm' and node_needs_upgrade

# The API server may be the one that has just restarted.
- name: Wait until the node is Ready on the new version
  command:
    argv: >-
      {{ expr "cluster_kubectl + ['get', 'node', node_name, '--output',
               'jsonpath={.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type==\"Ready\")].status}']" }}
  delegate_to: "{{ cluster_delegate }}"
  register: node_upgraded
  until: node_upgraded.stdout == 'v' ~ node_upgrade_release ~ ' True'
  retries: '{{ expr "node_ready_timeout | default(300) | int // 5" }}'
  delay: 5
  changed_when: false

- name: Read whether to uncordon the node
  slurp: { src: "{{ node_upgrade_marker }}" }
  register: node_upgrade_note

- name: Uncordon the node
  command:
    argv: '{{ flatten (list cluster_kubectl "uncordon" node_name) }}'
  delegate_to: "{{ cluster_delegate }}"
  when: (node_upgrade_note.content | b64decode | from_yaml).uncordon
  skip_reason: it was cordoned before the upgrade

- name: Note that the upgrade is finished
  file: { path: "{{ node_upgrade_marker }}", state: absent }
