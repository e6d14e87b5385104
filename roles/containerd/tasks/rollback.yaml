- name: Note what failed
  set_fact:
    containerd_failure: >-
      {{ ansible_failed_task.name }}: {{ expr "ansible_failed_result.stderr | default('') | trim or ansible_failed_result.msg | default('failed')" }}

# Only errors: the line that containerd logs when CRI starts holds the registries' passwords.
- name: Read containerd's errors
  shell: >-
    journalctl --unit containerd --since @{{ ansible_facts.date_time.epoch }} --output cat --no-pager
    | grep -E '^containerd: |level=fatal|failed to load plugin.*cri' | cut -c 1-500 | tail -n 1
  register: containerd_errors
  check_mode: false
  changed_when: false

- name: Go back to the old containerd
  when: containerd_will_change and containerd_found.binary != '' and not ansible_check_mode
  skip_reason: there is nothing to go back to
  ignore_errors: true
  block:
    - name: Restore the old files
      script: restore.sh
      environment: "{{ containerd_environment }}"

    - name: Wait until the old containerd is healthy
      script: health.sh
      environment: '{{ combine containerd_health_environment (dict CTR=(concat (dirname containerd_found.binary) "/ctr")) }}'
      register: containerd_recovery
      changed_when: false

- name: Stop the rollout
  fail:
    msg: |-
      {{ containerd_failure }}
      {{#if containerd_errors.stdout}}
      containerd logged: {{ containerd_errors.stdout }}
      {{/if}}
      {{#if (expr "containerd_recovery is failed")}}
      The old files are back, but containerd is NOT healthy: see "journalctl -u containerd" on the host.
      {{else if (expr "containerd_recovery is not skipped")}}
      The host has its old files again, and containerd is healthy.
      {{/if}}
      The rollout has stopped: members that were waiting for their turn have not been touched.
