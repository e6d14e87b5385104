- name: Bring the list of members in line
  when: etcd_serving or not ansible_check_mode
  skip_reason: --check starts no cluster to ask
  block:
    - name: Stop if the hosts and the cluster disagree
      vars:
        problems: >-
          {{ expr "lookup('template', 'problems.txt.hbs').splitlines() | map('trim') | select | join('\n')" }}
      assert: { that: not problems, fail_msg: "{{ problems }}", quiet: true }

    - name: Point out members that are not in the inventory
      run_once: true
      warn:
        msg: >-
          The member {{ default item.name item.id true }} at {{ item.peer_url }} is not in the group etcd, and is left as it is.
          To remove it, run with -e etcd_remove_members={{ default item.name item.id true }}
      loop: "{{ etcd_strays }}"
      loop_control: { label: "{{ item.peer_url }}" }

    # First, because etcd takes no new member while one is down.
    - name: Remove the members that are named
      when: etcd_leaving | length > 0
      skip_reason: etcd_remove_members names no member
      include_tasks: shrink.yaml

    - name: Decide whether the host must join
      set_fact:
        etcd_joining: "{{ or etcd_is_new (default etcd_entry.learner false) }}"

    - name: Add the new members, one at a time
      when: etcd_joining
      skip_reason: the host is a voting member
      throttle: 1
      block:
        - name: Join the cluster
          include_tasks: join.yaml

    - name: Ask for the new list of members
      when: ansible_play_hosts | map('extract', hostvars, 'etcd_joining') | select | list | length > 0 and not ansible_check_mode
      skip_reason: no member joined
      run_once: true
      import_role: { name: etcd_status, tasks_from: ask.yaml }
