- name: Say why the member restarts
  debug:
    msg: '{{ etcd_identity.name }}: {{ join etcd_drift "; " }}'
  changed_when: true

# Another member may have failed since the rollout began.
- name: Ask the cluster just before the restart
  import_role: { name: etcd_status, tasks_from: ask.yaml }

- name: Check the quorum just before the restart
  import_tasks: quorum.yaml

- name: Say that the cluster will be down
  when: etcd_others_up | length < etcd_quorum
  skip_reason: the other members keep the quorum
  warn: { msg: "etcd will be briefly down while {{ etcd_identity.name }} restarts in place. Its data is kept." }

- name: Hand the leadership over
  when: etcd_entry.leader | default(false) and etcd_serving | length > 1
  skip_reason: the member does not lead, or nobody else can
  import_tasks: hand-over.yaml
  vars:
    etcd_successors: '{{ rejectattr etcd_serving "leader" }}'

- name: Restart the member
  import_role: { name: etcd_member, tasks_from: change.yaml }
