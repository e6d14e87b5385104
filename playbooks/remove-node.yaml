# Takes the named nodes out of the cluster: drain, leave etcd, reset, delete.
#   tsplay run playbooks/remove-node.yaml -e remove_nodes=node3,node4
- name: Remove nodes from the cluster
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  become: true
  gather_facts: false
  roles:
    - role: node_remove
