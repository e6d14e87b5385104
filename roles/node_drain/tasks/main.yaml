# Takes drain_node, and drain_waits: false if no kubelet is there to confirm that the pods have gone.
- name: Drain the node
  command:
    argv: >-
      {{ expr "cluster_kubectl + ['drain', drain_node, '--ignore-daemonsets', '--delete-emptydir-data',
               '--timeout=' ~ drain_timeout ~ 's', '--force=' ~ drain_force | bool | lower]
               + ([] if drain_waits | default(true) else ['--skip-wait-for-delete-timeout=1'])" }}
  delegate_to: "{{ cluster_delegate }}"
  register: drain_result
  failed_when: false

- name: Stop if pods remain
  assert:
    that: drain_result.rc == 0
    fail_msg: |-
      {{ drain_node }} could not be drained, and stays cordoned:
      {{ default drain_result.stderr drain_result.msg true }}
      drain_force=true deletes pods that have no controller, and drain_timeout waits longer.
    quiet: true
