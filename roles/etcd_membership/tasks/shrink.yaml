- name: Take a snapshot before removing members
  import_role: { name: etcd_snapshot }

- name: Shrink the cluster
  run_once: true
  block:
    - name: Move the leadership to a member that stays
      when: etcd_leaving | selectattr('leader') | list | length > 0
      skip_reason: the leader stays
      import_role: { name: etcd_rollout, tasks_from: hand-over.yaml }
      vars:
        etcd_successors: '{{ selectattr etcd_staying_voters "serving" }}'

    # Those that are down go first, so that each step keeps the quorum. etcd refuses for five seconds after a peer connects.
    - name: Remove the member
      delegate_to: "{{ etcd_delegate }}"
      command:
        argv: '{{ flatten (list etcdctl etcdctl_timeouts "--endpoints" etcd_staying_urls "member" "remove" item.id) }}'
      loop: '{{ sort etcd_leaving attribute="serving" }}'
      loop_control: { label: "{{ item.name }}" }
      register: etcd_removal
      until: etcd_removal is not failed
      failed_when: etcd_removal.rc != 0 and 'member not found' not in etcd_removal.stderr
      retries: 10
      delay: 2

    - name: Stop etcd on the hosts that left, and set their data aside
      script: retire.sh
      environment:
        PEER_URLS: '{{ join (map etcd_leaving attribute="peer_url") " " }}'
      delegate_to: "{{ item }}"
      loop: >-
        {{ expr "groups.all | difference(groups.etcd) | select('in', etcd_leaving | map(attribute='name') | list) | list" }}
      ignore_unreachable: true
      register: etcd_retired

    - name: Point out the hosts that could not be cleaned up
      when: not ansible_check_mode
      warn:
        msg: >-
          {{ item }} is no longer a member, but its host is not in the inventory under that name, or cannot be reached.
          If it still exists, run "systemctl disable --now etcd" there and delete /etc/etcd, which holds keys.
      loop: >-
        {{ expr "etcd_leaving | rejectattr('peer_url', 'in', etcd_identities | map(attribute='peer_url') | list) | map(attribute='name') | select
                 | difference(etcd_retired.results | default([]) | selectattr('rc', 'defined') | map(attribute='item'))" }}

    - name: Note the members that are left
      set_fact:
        etcd_members: "{{ difference etcd_members etcd_leaving }}"
