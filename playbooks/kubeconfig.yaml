# Saves a kubeconfig with a new key and certificate for the cluster's admin, in kubeconfig_file. It changes no host.
# "tsplay kubeconfig" runs this.
- name: Fetch a fresh kubeconfig
  hosts: kube_control_plane
  templating: handlebars
  output: brief
  become: true
  gather_facts: false
  tasks:
    - import_role: { name: cluster, tasks_from: ask }
    - import_role: { name: certificates, tasks_from: rescue }
    - import_role: { name: cluster, tasks_from: status }
    - import_role: { name: certificates, tasks_from: kubeconfig }
      when: not ansible_check_mode
      skip_reason: a check issues no certificate
