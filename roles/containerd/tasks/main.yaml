# Only the installing of binaries depends on the version that was found.
- import_tasks: inspect.yaml

# In batches, so that a wrong password is not tried from every node at once, which may lock the account.
- name: Prove the registries before their settings change
  throttle: "{{ runtime_changes.batch }}"
  any_errors_fatal: "{{ node_plan.readiness.stops_rollout }}"
  block:
    - name: Try the registries' new settings
      registry_check: { changing: "{{ runtime_changes.paths }}" }

- name: Bring containerd to the declared state
  throttle: "{{ runtime_changes.batch }}"
  any_errors_fatal: "{{ node_plan.readiness.stops_rollout }}"
  block:
    - name: Keep the files for a rollback
      script: save.sh
      environment:
        - "{{ containerd_environment }}"
        - PATHS: "{{#each runtime_changes.paths as |path|}}{{ path }}\n{{/each}}"
      when: runtime_changes.needed and not ansible_check_mode
      skip_reason: nothing is to be written

    - name: Compare the running process with its files
      debug:
        msg: containerd is not running the binary, unit, proxy or config that is on disk
      when: node_plan.containerd.outdated
      skip_reason: no outdated process is running
      changed_when: true
      notify: Restart containerd

    - name: Create the directories
      file: { path: "{{ item }}", state: directory }
      loop: [/etc/containerd, /etc/containerd/certs.d]
      when: runtime_changes.needed or not node_plan.containerd.shares_config
      skip_reason: nothing is to be written

    - name: Create a directory for each registry
      file: { path: "{{ item }}", state: directory }
      loop: "{{ node_plan.containerd.registries.folders }}"

    - name: Write the registries' files
      import_tasks: registries.yaml
      when: runtime_changes.needed or not node_plan.containerd.shares_config
      skip_reason: nothing is to be written

    - name: Install the binaries
      import_tasks: install.yaml

    - name: Write the config
      import_tasks: config.yaml

    - name: Write the unit's files
      import_tasks: unit.yaml

    - name: Restart containerd if it is owed
      meta: flush_handlers

    - name: Start and enable containerd
      systemd: { name: containerd, state: started, enabled: true }
      when: node_plan.containerd.found or not ansible_check_mode
      skip_reason: this is a check, and containerd is not installed yet

    - name: Wait until containerd is healthy
      containerd_wait:
        version: "{{ node_plan.containerd.version }}"
        config: "{{ node_plan.containerd.config_path }}"
        timeout: "{{ node_plan.settings.containerd_health_timeout }}"
      when: (runtime_changes.needed or not node_plan.containerd.healthy) and not ansible_check_mode
      skip_reason: "{{#if ansible_check_mode}}this is a check{{else}}it was healthy, and nothing was written{{/if}}"

    - name: Check that containerd runs with what is declared
      containerd_verify:
      when: runtime_changes.needed and not ansible_check_mode
      skip_reason: nothing was written

    - name: Pull the images that prove the registries' settings
      containerd_pull: { image: "{{ item }}", timeout: "{{ node_plan.settings.containerd_health_timeout }}" }
      loop: "{{ node_plan.settings.registry_check_images }}"
      when: runtime_changes.needed and not ansible_check_mode
      skip_reason: nothing was written

    - name: Drop the files kept for a rollback
      file: { path: "{{ node_paths.containerd_rollback }}", state: absent }
      when: runtime_changes.needed and not ansible_check_mode
      skip_reason: none were kept
  rescue:
    - name: Roll back and stop
      import_tasks: rollback.yaml

- import_tasks: images.yaml
