# Follows the role "cluster". The first failure stops the rollout, and the next run goes on from there.
- name: Find what each node needs
  any_errors_fatal: true
  environment: "{{ node_plan.os.environment }}"
  block:
    - name: Check the settings of the patch run
      patch_begin:

    # The update of a run that was cut off may still be at work.
    - name: Refresh apt's lists
      apt: { update_cache: true, lock_timeout: "{{ patch_host.settings.patch_timeout }}" }
      when: patch_host.manager == 'apt' and not ansible_check_mode
      skip_reason: the host has no apt, or this is a check
      changed_when: false

    - name: Refresh dnf's lists
      dnf: { update_cache: true }
      when: patch_host.manager == 'dnf' and not ansible_check_mode
      skip_reason: the host has no dnf, or this is a check
      changed_when: false

    - name: List the updates
      patch_look:

- name: Say which nodes would be patched
  debug: { msg: "{{ node_name }} has {{ node_patch.summary }}" }
  when: node_patch.turn != 'none' and ansible_check_mode
  changed_when: true

- name: Patch the nodes
  when: node_patch.turn != 'none' and not ansible_check_mode
  skip_reason: "{{#if node_patch.summary}}this is a check{{else}}{{ node_name }} has nothing to update{{/if}}"
  any_errors_fatal: true
  block:
    - name: Finish the nodes that an earlier run left
      when: node_patch.turn == 'unfinished'
      throttle: 1
      block: [include_tasks: node.yaml]

    - name: Patch the control plane and the hosts of etcd
      when: node_patch.turn == 'control_plane'
      throttle: 1
      block: [include_tasks: node.yaml]

    - name: Patch the workers
      when: node_patch.turn == 'workers'
      throttle: "{{ patch_host.settings.patch_batch }}"
      block: [include_tasks: node.yaml]
