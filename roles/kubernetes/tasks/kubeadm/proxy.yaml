# kube-proxy must not be newer than any API server, so the last control-plane host does it.
- name: List the control-plane nodes that are not upgraded yet
  command:
    argv: '{{ flatten (list cluster_kubectl "get" "nodes" "--selector=node-role.kubernetes.io/control-plane" "--output" kubeadm_behind_query) }}'
  vars:
    kubeadm_behind_query: '{{ concat "jsonpath={.items[?(@.status.nodeInfo.kubeletVersion!=" (to_json node_plan.upgrade.to) ")].metadata.name}" }}'
  delegate_to: "{{ cluster_delegate }}"
  register: kubeadm_behind
  until: kubeadm_behind.rc == 0
  retries: 5
  delay: 5
  changed_when: false

- name: Give kube-proxy the new image
  command:
    argv: '{{ flatten (list cluster_kubectl "set" "image" "--namespace=kube-system" "daemonset/kube-proxy" (concat "kube-proxy=" upgrade_plan.proxy_image)) }}'
  delegate_to: "{{ cluster_delegate }}"
  when: kubeadm_behind.stdout == node_name
  skip_reason: other control-plane hosts are still to come
