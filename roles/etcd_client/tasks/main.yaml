# Makes any host a client of the cluster on the group "etcd". Sets etcd_endpoints, and etcd_client_ca_file,
# etcd_client_cert_file and etcd_client_key_file, which are empty if the cluster has no TLS.
- name: Find the cluster
  import_role: { name: etcd_status }

- name: Ask it for its members
  when: etcd_running_hosts | length > 0
  run_once: true
  import_role: { name: etcd_status, tasks_from: ask.yaml }

- name: Stop if there is no cluster to use
  run_once: true
  assert:
    that: etcd_serving or (ansible_check_mode and not etcd_data_hosts)
    fail_msg: No member of the group etcd is serving. Run playbooks/etcd.yaml first.
    quiet: true

- name: Note the endpoints and the files
  vars:
    secure: >-
      {{ expr "etcd_serving_urls is match('https:')" }}
  set_fact:
    etcd_endpoints: '{{ sort (select (map etcd_voters attribute="client_url")) }}'
    etcd_client_ca_file: "{{#if secure}}{{ etcd_client_dir }}/ca.crt{{/if}}"
    etcd_client_cert_file: "{{#if secure}}{{ etcd_client_dir }}/client.crt{{/if}}"
    etcd_client_key_file: "{{#if secure}}{{ etcd_client_dir }}/client.key{{/if}}"

- name: Give the host a client certificate
  when: etcd_client_ca_file != ''
  skip_reason: no cluster with TLS is running
  block:
    - name: Read the CA
      import_role: { name: etcd_certs, tasks_from: check.yaml }

    - name: Create the folder for the client's files
      file: { path: "{{ etcd_client_dir }}", state: directory, mode: "0755" }

    - name: Trust the CA
      copy: { dest: "{{ etcd_client_ca_file }}", content: "{{ etcd_ca_cert }}", mode: "0644" }

    - name: Issue the client's certificate
      certificate:
        dest: "{{ etcd_client_cert_file }}"
        key: "{{ etcd_client_key_file }}"
        common_name: "{{ etcd_client_name }}"
        usages: [client]
        issuer_cert: "{{ etcd_ca_cert }}"
        issuer_key: "{{ etcd_ca_key }}"
        days: "{{ etcd_cert_days }}"
        renew_days: "{{ etcd_cert_renew_days }}"
