# Each host gets a token of its own, which kubeadm makes up itself, so it is on no command line.
- name: Create a join token
  command:
    argv: [kubeadm, token, create, "--kubeconfig={{ cluster_paths.admin_kubeconfig }}", "--ttl={{ kubeadm_token_ttl }}", "--description={{ kubeadm_token_description }}"]
  delegate_to: "{{ cluster_delegate }}"
  register: kubeadm_token
  failed_when: false
  no_log: true

- name: Check that there is a token
  assert:
    that: kubeadm_token.rc == 0
    fail_msg: "kubeadm could not create a token on {{ cluster_delegate }}: {{ default kubeadm_token.stderr kubeadm_token.msg true }}"
    quiet: true
