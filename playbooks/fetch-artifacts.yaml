# Fills artifact_dir with checked binaries and, with artifact_images, container images, to carry to a site with no internet. Touches no host.
#   tsplay run playbooks/fetch-artifacts.yaml -e artifact_dir=artifacts -e kubernetes_version=1.34.3 -e architectures=amd64,arm64
- name: Fetch what an offline site needs
  hosts: localhost
  templating: handlebars
  output: brief
  gather_facts: false
  tasks:
    - import_role: { name: artifacts, tasks_from: fetch }
