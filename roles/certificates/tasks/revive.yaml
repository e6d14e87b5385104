# Only as far as an API server that answers. The plan then lists the workers' certificates.
- name: Ask before renewing
  apply_confirm: { msg: "{{ certificates_cause.msg }}" }
  when: apply_asks | default(false) | bool
  skip_reason: this was agreed
  run_once: true
  any_errors_fatal: true

- name: Say why the cluster is down
  warn: { msg: "{{ certificates_cause.msg }}" }
  when: not apply_asks | default(false) | bool
  skip_reason: the question has said so
  run_once: true

- name: Bring back kubeadm's control plane
  when: certificates_work.any | default(false) and not certificates_work.restarts_service
  skip_reason: the host has nothing that has expired, or is not kubeadm's
  block:
    - import_tasks: expired.yaml

    # It waits up to five minutes before it starts a component that kept ending, but not when it is new itself.
    - name: Restart the kubelet
      systemd: { name: kubelet, state: restarted }
      when: certificates_work.kubelet is none
      skip_reason: it has just been restarted

    - name: Bring each host's components back in turn
      throttle: 1
      block:
        - name: Bring each component back
          include_tasks: component.yaml
          loop: "{{ certificates_work.components }}"
          loop_control: { loop_var: certificates_component }
          vars: { certificates_patient: true }

# Together, since none is ready before its etcd has a quorum.
- name: Restart k3s or k8e, which renews its certificates as it starts
  include_role: { name: kubernetes, tasks_from: k3s/revive }
  when: certificates_work.restarts_service | default(false)
  skip_reason: the host has nothing that has expired, or is kubeadm's

- import_role: { name: cluster, tasks_from: ask }
