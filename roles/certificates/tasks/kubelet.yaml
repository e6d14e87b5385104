# The kubelet keeps its old certificate until there is a new one.
- name: Make the kubelet's next key
  kubelet_key:
    node: "{{ certificates_work.kubelet.node }}"
    path: "{{ certificates_work.kubelet.path }}"
    issuer: "{{ certificates_work.issuer }}"
  register: certificates_key

- name: Have the cluster sign it
  kubelet_sign:
    node: "{{ node_name }}"
    request: "{{ certificates_key.request }}"
    kubectl: "{{ cluster_kubectl }}"
    timeout: "{{ apply_timeout }}"
  delegate_to: "{{ cluster_delegate }}"
  when: certificates_key.request is defined
  skip_reason: the host has the CA
  register: certificates_signed

- name: Restart the kubelet with its new certificate
  kubelet_certificate:
    path: "{{ certificates_work.kubelet.path }}"
    certificate: '{{ expr "certificates_key.certificate | default(certificates_signed.certificate)" }}'
