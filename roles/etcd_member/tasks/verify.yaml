- name: Close the way to another cluster
  import_tasks: seal.yaml

- name: Look at the new process
  import_tasks: observe.yaml

- name: Keep what it runs, to go back to
  when: etcd_process.running
  import_tasks: remember.yaml

- name: Check that the process runs what is declared
  assert:
    that: not etcd_drift
    fail_msg: >-
      After a restart {{ etcd_identity.name }} still differs from what is declared ({{ join etcd_drift "; " }}).
      Look for a drop-in with "systemctl cat etcd", or list a variable that is not tsplay's in etcd_env_ignored.
    quiet: true
