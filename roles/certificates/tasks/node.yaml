- name: Renew the kubelet's certificate
  when: certificates_work.kubelet is not none
  skip_reason: it is not due
  block:
    - import_tasks: kubelet.yaml
      when: not (certificates_work.kubelet.expired and 'control_plane' in certificates_work.turn)
      skip_reason: it has been renewed

    - name: Wait until the new kubelet stays up
      kubelet_wait: { port: "{{ certificates_work.kubelet_port }}", timeout: "{{ apply_timeout }}" }
      register: kubelet_serving

- name: Restart k3s or k8e, which renews its certificates as it starts
  when: certificates_work.restarts_service
  skip_reason: the cluster is kubeadm's
  block:
    - name: Check that the cluster can spare the host
      fail: { msg: "{{ certificates_work.objection }}" }
      when: certificates_work.objection != ''
      skip_reason: it can

    - import_role: { name: kubernetes, tasks_from: k3s/restart }

- name: Wait until the new kubelet reports the node Ready
  node_wait:
    node: "{{ node_name }}"
    kubectl: "{{ cluster_kubectl }}"
    started: "{{ kubelet_serving.started }}"
    now: "{{ kubelet_serving.now }}"
    timeout: "{{ apply_timeout }}"
  delegate_to: "{{ cluster_delegate }}"
  when: certificates_work.kubelet is not none or certificates_work.restarts_service
  skip_reason: it was not restarted
