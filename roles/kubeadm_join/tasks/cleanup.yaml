- name: Delete the join token
  script: delete-tokens.sh
  environment:
    KUBECTL: '{{ join cluster_kubectl " " }}'
    DESCRIPTION: "{{ b64encode kubeadm_token_description }}"
  delegate_to: "{{ cluster_delegate }}"
  register: kubeadm_deleted
  changed_when: kubeadm_deleted.stdout | trim != ''

- name: Delete the join configuration
  file: { path: "{{ kubeadm_join_config }}", state: absent }
