- name: Check that a snapshot can be taken
  run_once: true
  assert:
    that: etcd_running_hosts | length > 0
    fail_msg: No member of the group etcd is running, so there is nothing to take a snapshot from.
    quiet: true

- name: Name the copy
  run_once: true
  set_fact:
    etcd_copy_path: '{{ realpath (expanduser (default etcd_snapshot_file (strftime "etcd-%Y%m%dT%H%M%SZ.db" utc=true) true)) }}'

- name: Check that no file would be overwritten
  run_once: true
  assert:
    that: etcd_copy_path is not exists
    fail_msg: "{{ etcd_copy_path }} exists. Give etcd_snapshot_file the name of a new file."
    quiet: true

- name: Ask the cluster
  run_once: true
  import_role: { name: etcd_status, tasks_from: ask.yaml }

- name: Point out that the snapshot may be behind
  when: not etcd_serving
  skip_reason: the cluster has a quorum
  run_once: true
  warn: { msg: "The cluster has no quorum, so the snapshot may lack the last writes." }

- name: Take the snapshot on a member
  import_tasks: main.yaml

- name: Bring the snapshot to the controller
  when: not ansible_check_mode
  skip_reason: --check takes no snapshot
  run_once: true
  block:
    # It holds every secret in the cluster, and fetch keeps the mode of a file that is there.
    - name: Create a private file for the copy
      <<: &on_controller { delegate_to: localhost, become: false, vars: { ansible_become: false } }
      file: { path: "{{ etcd_copy_path }}", state: touch, mode: "0600" }

    - name: Download the snapshot
      delegate_to: "{{ etcd_snapshot.host }}"
      fetch: { src: "{{ etcd_snapshot.path }}", dest: "{{ etcd_copy_path }}", flat: true }

    - name: Say where the copy is
      debug: { msg: "Saved {{ etcd_copy_path }}" }
  rescue:
    - name: Delete the empty file
      <<: *on_controller
      file: { path: "{{ etcd_copy_path }}", state: absent }

    - name: Say that there is no copy
      fail:
        msg: "{{ etcd_snapshot.path }} is on {{ etcd_snapshot.host }}, but was not copied: {{ ansible_failed_result.msg }}"
