# Sets etcd_outcome, a sentence on the state that the member is left in.
- name: Go back to what the member last served with
  block:
    - name: Read what it last served with
      slurp: { src: /etc/etcd/last-good.json }
      no_log: true
      register: etcd_last_good

    - name: Check the format of that record
      assert: { that: (etcd_last_good.content | b64decode | from_json).format == 1, quiet: true }

    - name: Restart with the old version and environment
      import_tasks: restart.yaml
      vars: { etcd_wanted: "{{ from_json (b64decode etcd_last_good.content) }}" }

    - name: Note that the member is back
      set_fact: { etcd_outcome: It was rolled back and is serving again. }
  rescue:
    - name: Note that the member is down
      set_fact: { etcd_outcome: "It could not be rolled back either, and is down." }
