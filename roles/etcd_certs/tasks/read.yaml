# Afterwards etcd_ca_cert and etcd_ca_key can be read, if there is a CA.
- name: Check that the CA's certificate and key belong together
  when: etcd_ca_is_given
  skip_reason: tsplay keeps the CA
  run_once: true
  assert:
    that:
      - etcd_ca_cert_file and etcd_ca_key_file
      - etcd_ca_cert | trim and (etcd_ca_cert | x509).is_ca and not (etcd_ca_cert | x509).expired
      - etcd_ca_cert | x509_matches_key(etcd_ca_key)
    fail_msg: Set etcd_ca_cert_file to the PEM certificate of a CA that has not expired, and etcd_ca_key_file to its key.
    quiet: true

- name: Read the CA that the members keep
  when: not etcd_ca_is_given and etcd_ca_keeper != ''
  skip_reason: "{{#if etcd_ca_is_given}}etcd_ca_cert_file names the CA{{else}}there is no CA yet{{/if}}"
  run_once: true
  delegate_to: "{{ etcd_ca_keeper }}"
  slurp: { src: "/etc/etcd/ca/{{ item }}" }
  loop: [ca.crt, ca.key]
  no_log: true
  register: etcd_kept_ca
