# Lists every difference. It changes nothing, but for the rollback that an apply may need first.
- import_tasks: ask.yaml

- name: Bring back a control plane that an earlier apply left down
  include_role: { name: reconfigure, tasks_from: recover }
  when: plan_purpose == 'apply' and not ansible_check_mode and not (cluster_answers.results | map(attribute='found', default=false) | select | list)
  skip_reason: the cluster answers, or this is not an apply

- import_role: { name: certificates, tasks_from: rescue }

- import_tasks: status.yaml
- import_tasks: host.yaml
- import_tasks: preflight.yaml

- name: Compare containerd's files
  import_role: { name: containerd, tasks_from: inspect }
  when: node_plan.containerd is not none
  skip_reason: "{{ cluster_distribution.name }} brings its own"

- name: Compare the files of k3s or k8e
  import_role: { name: kubernetes, tasks_from: k3s/inspect }
  when: node_plan.k3s is not none
  skip_reason: the cluster is kubeadm's

- name: List the host's differences
  plan_node:

- import_role: { name: pod_network, tasks_from: compare }
  when: cluster_exists and node_plan.pod_network.manifest != ''
  skip_reason: there is no manifest to compare

- import_role: { name: addons, tasks_from: compare }
  vars: { addons_purpose: plan }
