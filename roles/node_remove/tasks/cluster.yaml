- name: Read what the host holds
  reset_survey:

- name: Say what will happen, and ask
  reset_confirm:
  run_once: true

# The control plane goes last: its CA is how a run that is repeated knows the cluster's nodes.
- name: Reset the workers
  include_tasks: wipe.yaml
  when: node_reset.due and not ansible_check_mode and 'kube_control_plane' not in group_names
  skip_reason: it is no worker of the cluster, or this is a check

- name: Reset the control plane
  include_tasks: wipe.yaml
  when: node_reset.due and not ansible_check_mode and 'kube_control_plane' in group_names
  skip_reason: it holds no control plane, or this is a check
