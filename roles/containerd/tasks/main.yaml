# Runs after inspect.yaml. Only the installing of binaries depends on the version that was found.
- name: Bring containerd to the declared state
  throttle: "{{ ternary (and node_is_member containerd_will_change) containerd_restart_batch 0 }}"
  any_errors_fatal: true
  block:
    - name: Keep the files for a rollback
      script: save.sh
      environment: '{{ combine containerd_environment (dict PATHS=containerd_changing_paths) }}'
      when: containerd_will_change and not ansible_check_mode
      skip_reason: nothing is to be written

    - name: Create the directories
      file: { path: "{{ item }}", state: directory, mode: "0755" }
      loop: [/etc/containerd, /etc/containerd/certs.d]

    - name: Create a directory for each registry
      file: { path: "/etc/containerd/certs.d/{{ item }}", state: directory, mode: "0755" }
      loop: '{{ expr "registry_table | list" }}'

    - name: Write the registries' files
      import_tasks: registries.yaml

    - name: Install the binaries
      import_tasks: install.yaml

    - name: Write config.toml
      template:
        src: config.toml.hbs
        dest: /etc/containerd/config.toml
        mode: "0600"
        validate: "{{ quote containerd_binary }} --config %s config dump"
        backup: >-
          {{ expr "'/etc/containerd/config.toml' in containerd_plan.foreign" }}
      register: containerd_config
      notify: Restart containerd

    - name: Say where the old config.toml is
      warn:
        msg: >-
          tsplay did not write the config.toml that it replaced, and has kept it as {{ containerd_config.backup_file }}.
          Put any setting of it that you still need in containerd_extra_config.
      when: containerd_config.backup_file is defined
      skip_reason: no config.toml of someone else's was replaced

    - name: Write the unit
      template: { src: containerd.service.hbs, dest: /etc/systemd/system/containerd.service, mode: "0644" }
      notify: Restart containerd

    - name: Compare the running process with its files
      debug:
        msg: containerd is not running the binary, unit or config that is on disk
      when: containerd_found.outdated
      skip_reason: no outdated process is running
      changed_when: true
      notify: Restart containerd

    - name: Restart containerd if it is owed
      meta: flush_handlers

    - name: Start and enable containerd
      systemd: { name: containerd, state: started, enabled: true }
      when: not containerd_only_planned

    - name: Wait until containerd is healthy
      script: health.sh
      environment: "{{ containerd_health_environment }}"
      when: not ansible_check_mode
      register: containerd_health
      changed_when: false

    - name: Check the version of the running process
      assert:
        that: containerd_health.stdout | regex_search(containerd_version_pattern) == containerd_running_version
        fail_msg: containerd should be {{ containerd_running_version }}, but what runs is {{ trim containerd_health.stdout }}
        quiet: true
      when: not ansible_check_mode

    - name: Pull the images that prove the registries' settings
      script: pull.sh
      environment: '{{ combine containerd_health_environment (dict IMAGES=(join registry_check_images " ")) }}'
      when: registry_check_images | length > 0 and containerd_will_change and not ansible_check_mode
      skip_reason: "{{#if registry_check_images}}nothing was written{{else}}registry_check_images names none{{/if}}"
      changed_when: false

    - name: Drop the files kept for a rollback
      file: { path: "{{ containerd_environment.ROLLBACK }}", state: absent }
      when: containerd_will_change and not ansible_check_mode
      skip_reason: none were kept
  rescue:
    - name: Roll back and stop
      import_tasks: rollback.yaml
