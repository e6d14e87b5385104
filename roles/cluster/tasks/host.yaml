- name: Read the host
  node_observe:
