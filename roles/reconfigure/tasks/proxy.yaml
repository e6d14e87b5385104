# Every kube-proxy ends at once when its ConfigMap changes, so the pods first move to a copy, one after another.
- name: Try kube-proxy's new config
  block:
    - name: Move kube-proxy's pods to a trial of the new config
      proxy_use: { config: trial, timeout: "{{ node_plan.settings.apply_timeout }}" }
  rescue:
    - name: Note what failed
      set_fact: { reconfigure_failure: "{{ reconfigure_cause }}" }

    - name: Move kube-proxy's pods back to the old config
      proxy_use: { config: own, timeout: "{{ node_plan.settings.apply_timeout }}" }

    - name: Stop the rollout
      fail: { msg: "{{ reconfigure_failure }}\nkube-proxy has its old config again." }

- name: Write kube-proxy's ConfigMap
  cluster_share: { proxy: true }

- name: Move kube-proxy's pods to their own ConfigMap
  proxy_use: { config: own, timeout: "{{ node_plan.settings.apply_timeout }}" }
