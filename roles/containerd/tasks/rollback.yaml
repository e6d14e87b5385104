- name: Note what failed
  set_fact:
    containerd_failed_task: "{{ ansible_failed_task.name }}"
    containerd_failed: "{{ ansible_failed_result }}"

# Only errors: the line that containerd logs when CRI starts holds the registries' passwords.
- name: Read containerd's errors
  shell: >-
    journalctl --unit containerd --since @{{ int ansible_facts.date_time.epoch }} --output cat --no-pager
    | grep -E '^containerd: |level=fatal|failed to load plugin.*cri' | cut -c 1-500 | tail -n 1
  register: containerd_errors
  check_mode: false
  changed_when: false

- name: Go back to the old containerd
  when: runtime_changes.needed and node_plan.containerd.found and not ansible_check_mode
  skip_reason: there is nothing to go back to
  ignore_errors: true
  block:
    - name: Restore the old files
      script: restore.sh
      register: containerd_restored
      environment: "{{ containerd_environment }}"

    - name: Wait until the old containerd is healthy
      containerd_wait: { timeout: "{{ node_plan.settings.containerd_health_timeout }}" }
      register: containerd_recovery

- name: Stop the rollout
  fail:
    msg: |-
      {{ containerd_failed_task }}: {{ trim (default containerd_failed.stderr (default containerd_failed.msg "failed") true) }}
      {{#each (default containerd_failed.results (list)) as |result|}}
      {{#if result.failed}}
      {{ result.msg }}
      {{/if}}
      {{/each}}
      {{#if containerd_errors.stdout}}
      containerd logged: {{ containerd_errors.stdout }}
      {{/if}}
      {{#if containerd_restored.failed}}
      Going back to the old files failed too: see "journalctl -u containerd" on the host.
      {{else if containerd_recovery.failed}}
      The old files are back, but containerd is NOT healthy: see "journalctl -u containerd" on the host.
      {{else if containerd_recovery.version}}
      The host has its old files again, and containerd is healthy.
      {{/if}}
      {{#if node_plan.readiness.stops_rollout}}
      The rollout has stopped: members that were waiting for their turn have not been touched.
      {{else}}
      {{ node_name }} was not Ready before, so the other hosts go on.
      {{/if}}
