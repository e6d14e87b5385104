# Shows the nodes, the control plane, etcd and the certificates. It changes nothing.
# "tsplay status" runs this with --fail-on-change.
- name: Read the cluster's health
  hosts: k8s_cluster:kube_control_plane:kube_node
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  shardable: true
  tasks:
    - import_role: { name: cluster, tasks_from: ask }

    - name: Ask the host
      host_health:
      timeout: "{{ host_read_timeout }}"
      ignore_unreachable: true

    - name: Put the status together
      cluster_health: { results: "{{ cluster_answers.results }}" }
      run_once: true
