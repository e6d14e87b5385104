- name: Read the status of the cluster
  import_tasks: cluster.yaml

- name: Read the status of the host
  import_tasks: node.yaml
