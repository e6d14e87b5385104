# Sets etcd_outcome, a sentence on the state that the member is left in.
- name: Look for what the member last served with
  stat: { path: /etc/etcd/last-good.json, get_checksum: false }
  register: etcd_last_good_file

- name: Note that there is no way back
  when: not etcd_last_good_file.stat.exists
  skip_reason: the member has served before
  set_fact: { etcd_outcome: "It has not served yet, so there is nothing to roll back to." }

- name: Go back to what the member last served with
  when: etcd_last_good_file.stat.exists
  skip_reason: the member has not served yet
  block:
    - name: Read what it last served with
      slurp: { src: /etc/etcd/last-good.json }
      no_log: true
      register: etcd_last_good

    - name: Check the format of that record
      assert:
        that: (etcd_last_good.content | b64decode | from_json).format == 1
        fail_msg: /etc/etcd/last-good.json has a format that needs a newer tsplay.
        quiet: true

    - name: Restart with the old version and environment
      import_tasks: restart.yaml
      vars: { etcd_wanted: "{{ from_json (b64decode etcd_last_good.content) }}" }

    - name: Note that the member is back
      set_fact: { etcd_outcome: It was rolled back and is serving again. }
  rescue:
    - name: Note that the member is down
      set_fact: { etcd_outcome: "A rollback did not bring it back either, and it is down." }
