- name: Wait for the node
  when: node_changes.waits
  skip_reason: nothing was changed that it depends on
  block:
    - name: Check that the kubelet is still up
      kubelet_wait: { port: "{{ node_changes.kubelet.port }}", timeout: "{{ node_plan.settings.apply_timeout }}" }
      when: not node_changes.kubelet.restart
      skip_reason: it has just been restarted
      register: kubelet_untouched

    - name: Wait until the running kubelet reports the node Ready
      node_wait:
        node: "{{ node_name }}"
        kubectl: "{{ cluster_kubectl }}"
        started: "{{ kubelet_times.started }}"
        now: "{{ kubelet_times.now }}"
        timeout: "{{ node_plan.settings.apply_timeout }}"
      vars:
        kubelet_times: '{{ expr "kubelet_serving if node_changes.kubelet.restart else kubelet_untouched" }}'
      delegate_to: "{{ cluster_delegate }}"
