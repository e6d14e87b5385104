# On all hosts together. It stops nothing that serves, and etcd's members cannot reach each other until all have theirs.
- name: Renew the certificates that have expired
  certificates_renew: { names: "{{ certificates_work.expired }}", issuer: "{{ certificates_work.issuer }}" }
  when: certificates_work.expired | length > 0
  skip_reason: none has

- name: Renew the kubelet's expired certificate
  include_tasks: kubelet.yaml
  when: certificates_work.kubelet.expired | default(false)
  skip_reason: it has not expired

# The API server reads it for each connection.
- name: Renew the API server's certificate for etcd
  include_role: { name: etcd, tasks_from: client }
  vars: { etcd_cert_renew_days: "{{ certificates_work.etcd_client_days }}" }
  when: certificates_work.etcd_client_days > 0
  skip_reason: it is not due, or is one of kubeadm's
