# The registries and the other settings that members follow too. k3s reads them only when it starts.
- name: Render the files
  set_fact:
    k3s_files: '{{ default (from_yaml (lookup "template" "files.yaml.hbs")) (dict) true }}'
  no_log: true

- name: List the files that are there
  script: settings.sh list
  environment: "{{ k3s_environment }}"
  register: k3s_listed
  check_mode: false
  changed_when: false

- name: Bring the files to the declared state
  vars:
    k3s_present: "{{ default (from_yaml k3s_listed.stdout) (dict) true }}"
    k3s_undeclared: >-
      {{ expr "k3s_present | dict2items | rejectattr('value', 'eq', 'foreign') | map(attribute='key') | reject('in', k3s_files) | list" }}
    k3s_risky: >-
      {{ expr "node_is_member and not ansible_check_mode
               and (k3s_undeclared | length > 0 or k3s_files.values() | map('hash', 'sha256') | difference(k3s_present.values() | list) | length > 0)" }}
  throttle: "{{ ternary node_is_member containerd_restart_batch 0 }}"
  any_errors_fatal: true
  block:
    - name: Keep the files for a rollback
      script: settings.sh save
      environment: "{{ k3s_environment }}"
      when: k3s_risky
      skip_reason: nothing that runs is to change

    - name: Create the directories
      file: { path: "{{ k3s_config_dir }}/{{ item }}", state: directory }
      loop: [config.yaml.d, tsplay-certs]

    - name: Write the files
      copy:
        dest: "{{ k3s_config_dir }}/{{ item }}"
        content: "{{ get k3s_files item }}"
        mode: "0600"
        backup: '{{ expr "k3s_present.get(item) == ''foreign''" }}'
      loop: '{{ expr "k3s_files | list" }}'
      diff: >-
        {{ expr "ansible_diff_mode and 'PRIVATE KEY' not in k3s_files[item] and item != 'registries.yaml'" }}
      notify: Restart k3s

    - name: Remove what tsplay wrote and is no longer declared
      file: { path: "{{ k3s_config_dir }}/{{ item }}", state: absent }
      loop: "{{ k3s_undeclared }}"
      notify: Restart k3s

    - name: Restart k3s if it is owed
      meta: flush_handlers

    - name: Pull the images that prove the registries' settings
      script: settings.sh pull
      environment: '{{ combine k3s_environment (dict IMAGES=(join registry_check_images " ")) }}'
      when: registry_check_images | length > 0 and node_is_member and not ansible_check_mode
      skip_reason: "{{#if registry_check_images}}nothing that runs was changed{{else}}registry_check_images names none{{/if}}"
      changed_when: false

    - name: Drop the files kept for a rollback
      file: { path: "{{ k3s_environment.ROLLBACK }}", state: absent }
  rescue:
    - name: Note what failed
      set_fact:
        k3s_failure: >-
          {{ expr "ansible_failed_result.stderr | default('') | trim or ansible_failed_result.msg | default('failed')" }}

    - name: Go back to the old files
      when: node_is_member and not ansible_check_mode
      skip_reason: there is nothing to go back to
      ignore_errors: true
      environment: "{{ k3s_environment }}"
      block:
        - name: Restore the old files
          script: settings.sh restore
        - name: Restart k3s on the old files
          script: restart.sh
          register: k3s_recovery

    - name: Stop the rollout
      fail:
        msg: |-
          {{ k3s_failure }}
          {{#if (expr "k3s_recovery is failed")}}
          The old files are back, but {{ kubernetes_distribution }} is NOT healthy: see its journal on the host.
          {{else if (expr "k3s_recovery is not skipped")}}
          The host has its old files again, and {{ kubernetes_distribution }} is healthy.
          {{/if}}
          The rollout has stopped: members that were waiting for their turn have not been touched.
