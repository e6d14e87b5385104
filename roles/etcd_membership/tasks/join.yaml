# A learner has no vote, so one that never starts costs the cluster nothing.
- name: Start as a learner
  when: etcd_is_new
  skip_reason: the host is a learner already
  block:
    - name: Drop what an interrupted join left
      when: etcd_entry.learner | default(false)
      skip_reason: the cluster does not list the host
      import_tasks: drop-learner.yaml

    # etcd refuses for five seconds after a peer connects.
    - name: Add the host as a learner
      delegate_to: "{{ etcd_delegate }}"
      command:
        argv: >-
          {{ flatten (list etcdctl etcdctl_timeouts "--endpoints" etcd_serving_urls
                           "member" "add" etcd_identity.name "--learner" "--peer-urls" etcd_identity.peer_url) }}
      register: etcd_addition
      until: etcd_addition is not failed
      failed_when: etcd_addition.rc != 0 and 'Peer URLs already exists' not in etcd_addition.stderr
      retries: 10
      delay: 2

    - name: Ask for the new list of members
      import_role: { name: etcd_status, tasks_from: ask.yaml }

    - name: Tell the learner about the members
      import_role: { name: etcd_member, tasks_from: bootstrap.yaml }
      vars:
        state: existing
        peers: >-
          {{#each (reject etcd_members "eq" etcd_entry) as |member|}}{{ default member.name member.id true }}={{ member.peer_url }},{{/each}}{{ etcd_identity.name }}={{ etcd_identity.peer_url }}

    - name: Start the learner
      block:
        - name: Start with the declared version and environment
          import_role: { name: etcd_member, tasks_from: restart.yaml }
          vars: { etcd_wanted: "{{ etcd_declared }}" }
      rescue:
        - name: Take the learner out again
          import_tasks: drop-learner.yaml

        - name: Stop the run
          fail:
            msg: |-
              {{ etcd_identity.name }} did not come up as a learner, and was taken out of the cluster again.
              {{ default ansible_failed_result.stdout ansible_failed_result.msg true }}

- name: Give the learner its vote
  when: not ansible_check_mode
  skip_reason: --check starts no learner
  block:
    - name: Check the learner
      import_role: { name: etcd_member, tasks_from: verify.yaml }

    # etcd refuses until the learner has caught up.
    - name: Promote the learner
      command:
        argv: '{{ flatten (list etcdctl etcdctl_timeouts "--endpoints" etcd_serving_urls "member" "promote" etcd_entry.id) }}'
      register: etcd_promotion
      until: etcd_promotion is not failed
      # A try that timed out may have worked, and the next then hears that the member is no learner.
      failed_when: etcd_promotion.rc != 0 and not etcd_promotion.stderr.endswith('can only promote a learner member')
      retries: '{{ expr "etcd_start_timeout | int // 2" }}'
      delay: 2
