# The registries and the other settings that members follow too. k3s reads them only when it starts.
- import_tasks: inspect.yaml

# In batches, so that a wrong password is not tried from every node at once, which may lock the account.
- name: Prove the registries before their settings change
  throttle: "{{ runtime_changes.batch }}"
  any_errors_fatal: "{{ node_plan.readiness.stops_rollout }}"
  block:
    - name: Try the registries' new settings
      registry_check: { changing: "{{ runtime_changes.paths }}" }

- name: Bring the files to the declared state
  throttle: "{{ runtime_changes.batch }}"
  any_errors_fatal: "{{ node_plan.readiness.stops_rollout }}"
  environment: "{{ k3s_environment }}"
  vars:
    k3s_is_at_risk: "{{ and node_is_member runtime_changes.needed (not ansible_check_mode) }}"
  block:
    - name: Create the directories
      file: { path: "{{ item }}", state: directory }
      loop: "{{ node_plan.k3s.folders }}"

    - name: Keep the files for a rollback
      script: k3s-files.sh save
      when: k3s_is_at_risk
      skip_reason: nothing that runs is to change

    - name: Compare the running process with its files
      debug:
        msg: "{{ cluster_distribution.name }} started before its files were last written"
      when: node_plan.k3s.outdated
      skip_reason: no outdated process is running
      changed_when: true
      notify: Restart k3s

    - name: Write the files
      template:
        src: "{{ item.template }}"
        dest: "{{ item.path }}"
        mode: "0{{ item.mode }}"
        backup: "{{ contains runtime_changes.foreign item.path }}"
      vars: { pem: "{{ item.vars.pem }}" }
      loop: "{{ node_plan.k3s.files }}"
      loop_control: { label: "{{ item.path }}" }
      diff: "{{ and ansible_diff_mode (not item.secret) }}"
      notify: Restart k3s

    - name: Remove what tsplay wrote and is no longer declared
      file: { path: "{{ item }}", state: absent }
      loop: "{{ runtime_changes.undeclared }}"
      notify: Restart k3s

    - name: Restart k3s if it is owed
      meta: flush_handlers

    - name: Pull the images that prove the registries' settings
      script: k3s-files.sh pull
      environment:
        IMAGES: '{{ join node_plan.settings.registry_check_images " " }}'
      when: k3s_is_at_risk and node_plan.settings.registry_check_images | length > 0
      skip_reason: "{{#if k3s_is_at_risk}}registry_check_images names none{{else}}nothing that runs was changed{{/if}}"
      changed_when: false

    - name: Drop the files kept for a rollback
      file: { path: "{{ node_paths.k3s_rollback }}", state: absent }
      when: runtime_changes.needed and not ansible_check_mode
      skip_reason: none were kept
  rescue:
    - name: Note what failed
      set_fact:
        k3s_failure: "{{ trim (default ansible_failed_result.stderr (default ansible_failed_result.msg 'failed') true) }}"

    - name: Go back to the old files
      when: k3s_is_at_risk
      skip_reason: there is nothing to go back to
      ignore_errors: true
      block:
        - name: Restore the old files
          script: k3s-files.sh restore
        - name: Restart k3s on the old files
          script: restart-k3s.sh
          register: k3s_recovery

    - name: Stop the rollout
      fail:
        msg: |-
          {{ k3s_failure }}
          {{#if k3s_recovery.failed}}
          The old files are back, but {{ cluster_distribution.name }} is NOT healthy: see its journal on the host.
          {{else if k3s_is_at_risk}}
          The host has its old files again, and {{ cluster_distribution.name }} is healthy.
          {{/if}}
          {{#if node_plan.readiness.stops_rollout}}
          The rollout has stopped: members that were waiting for their turn have not been touched.
          {{/if}}
