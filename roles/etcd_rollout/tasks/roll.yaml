- name: Check the quorum before starting
  when: etcd_outdated
  skip_reason: the member runs what is declared
  import_tasks: quorum.yaml

- name: Take a snapshot before the rollout
  import_role: { name: etcd_snapshot }

- name: Restart the followers, one at a time
  when: etcd_outdated and not etcd_was_leader
  skip_reason: "{{#if etcd_outdated}}the leader goes last{{else}}the member runs what is declared{{/if}}"
  throttle: 1
  block:
    - name: Restart a follower
      include_tasks: turn.yaml

- name: Restart the leader
  when: etcd_outdated and etcd_was_leader
  skip_reason: "{{#if etcd_outdated}}the member is a follower{{else}}the member runs what is declared{{/if}}"
  include_tasks: turn.yaml
