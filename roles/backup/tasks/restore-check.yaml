# Reads the archive and the hosts, and decides what becomes of each. It changes nothing.
- name: Read and check the backup
  restore_open:
  run_once: true
  delegate_to: "{{ default backup_host inventory_hostname true }}"
  any_errors_fatal: true

- name: Read what the host holds
  restore_survey:

- name: Check that the restore can go ahead
  any_errors_fatal: true
  block:
    - name: Plan the restore
      restore_plan:
      run_once: true

    - name: Note the host's part
      restore_part:

    - name: Check the hosts that are to be new nodes
      node_preflight:
      when: restore_self.part in ['founds', 'joins']
      skip_reason: it stays the node that it is
