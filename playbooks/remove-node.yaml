# Takes the named nodes out of the cluster: drain, leave etcd, reset, delete.
#   tsplay run playbooks/remove-node.yaml -e remove_nodes=node3,node4
- name: Lock the hosts that answer, since the node to remove may be dead
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  lock: cluster
  ignore_unreachable: true
  any_errors_fatal: true

- name: Remove nodes from the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  roles:
    - role: node_remove
