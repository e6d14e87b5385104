# Leaves this member's new data in etcd_restore_dir/data, and the running cluster as it is.
- name: Name the restore
  run_once: true
  set_fact:
    etcd_restore_time: '{{ strftime "%Y%m%dT%H%M%SZ" utc=true }}'

- name: Unpack the snapshot
  when: not ansible_check_mode
  skip_reason: --check unpacks nothing
  block:
    - name: Bring the snapshot from its host
      when: etcd_snapshot_host != ''
      skip_reason: the snapshot is on the controller
      run_once: true
      block:
        - name: Create a private folder on the controller
          delegate_to: localhost
          become: false
          vars: { ansible_become: false }
          tempfile: { state: directory, prefix: tsplay-etcd- }
          register: etcd_restore_relay

        - name: Download the snapshot
          delegate_to: "{{ etcd_snapshot_host }}"
          fetch: { src: "{{ etcd_snapshot_file }}", dest: "{{ etcd_restore_relay.path }}/snapshot.db", flat: true }

    - name: Clear away what an interrupted restore left
      file: { path: "{{ etcd_restore_dir }}", state: absent }

    - name: Create a folder to unpack in
      file: { path: "{{ etcd_restore_dir }}", state: directory, mode: "0700" }

    - name: Send the snapshot
      copy:
        src: >-
          {{ expr "etcd_restore_relay.path ~ '/snapshot.db' if etcd_snapshot_host else etcd_snapshot_file | expanduser | realpath" }}
        dest: "{{ etcd_restore_dir }}/snapshot.db"
        mode: "0600"
      diff: false

    # The token gives the cluster a new id, so a member that still has the old data cannot mix in.
    - name: Check the snapshot and make the member's data from it
      command:
        argv: >-
          {{ flatten (list etcd_restore_tool "snapshot" "restore" (concat etcd_restore_dir "/snapshot.db") etcd_restore_bump_flags
                           "--data-dir" (concat etcd_restore_dir "/data") "--name" etcd_identity.name
                           "--initial-advertise-peer-urls" etcd_identity.peer_url "--initial-cluster" etcd_initial_cluster
                           "--initial-cluster-token" etcd_restore_time) }}

    - name: Give the data to the etcd user
      file: { path: "{{ etcd_restore_dir }}/data", state: directory, owner: etcd, group: etcd, recurse: true }
  always:
    - name: Delete the copy on the controller
      when: etcd_restore_relay.path is defined
      skip_reason: none was made
      delegate_to: localhost
      become: false
      vars: { ansible_become: false }
      file: { path: "{{ etcd_restore_relay.path }}", state: absent }
      run_once: true
