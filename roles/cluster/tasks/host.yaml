- name: Read the host
  node_observe:
  timeout: "{{ host_read_timeout }}"
