# Reads a running cluster, and writes an inventory for it. It changes nothing on any host, and takes no lock.
#   tsplay adopt root@192.0.2.10 prod
#   tsplay run playbooks/adopt.yaml -e adopt_host=root@192.0.2.10 -e adopt_folder=prod
- name: Prepare
  hosts: localhost
  templating: handlebars
  gather_facts: false
  tasks:
    - name: Check the host and the folder
      adopt_begin:

- name: Read the cluster
  hosts: adopt_source
  templating: handlebars
  become: true
  gather_facts: false
  tasks:
    - name: Ask the control plane
      adopt_cluster:

- name: Read the nodes
  hosts: adopt_nodes
  templating: handlebars
  become: true
  gather_facts: false
  tasks:
    - name: Read the node
      adopt_node:

- name: Write the inventory
  hosts: localhost
  templating: handlebars
  gather_facts: false
  tasks:
    - name: Write the files
      adopt_write:
        vault_flags: "{{ default adopt_vault_flags omit }}"

    - name: Report the nodes that need a look
      adopt_verdict:
