# Checks the input, and sets etcd_identity (who this member is) and etcd_declared ({version, env}: what it must run).
- name: Take in the manifest
  block:
    - name: Read the manifest
      set_fact:
        etcd_manifests: >-
          {{ expr "lookup('file', etcd_manifest | expanduser | realpath) | from_yaml_all | select('mapping')
                   | selectattr('kind', 'defined') | selectattr('kind', 'eq', 'EtcdCluster') | list if etcd_manifest else []" }}
  rescue:
    - name: Say why the manifest cannot be read
      fail:
        msg: >-
          etcd_manifest is {{ etcd_manifest }}, which cannot be read:
          {{ regex_replace ansible_failed_result.msg "(?s)^.*?:[0-9]+:[0-9]+: (from_yaml_all: )?|, in `.*" "" }}

- name: Check the shape of the manifest
  when: etcd_manifest | length > 0
  skip_reason: there is no manifest, so variables declare the cluster
  run_once: true
  vars:
    problems: >-
      {{ expr "lookup('template', 'manifest-problems.txt.hbs').splitlines() | map('trim') | select | join('\n')" }}
  assert: { that: not problems, fail_msg: "{{ problems }}", quiet: true }

- name: Say what is not acted on
  run_once: true
  warn: { msg: "{{ item }}" }
  loop: >-
    {{ expr "lookup('template', 'warnings.txt.hbs').splitlines() | select | list" }}

- name: Check the settings
  vars:
    problems: >-
      {{ expr "lookup('template', 'problems.txt.hbs').splitlines() | map('trim') | select | join('\n')" }}
  assert: { that: not problems, fail_msg: "{{ problems }}", quiet: true }

- name: Work out who the member is
  set_fact:
    etcd_identity:
      name: "{{ string etcd_member_name }}"
      address: "{{ etcd_address }}"
      peer_url: "{{ etcd_origin }}:{{ etcd_peer_port }}"
      client_url: "{{ etcd_origin }}:{{ etcd_client_port }}"
      data_dir: '{{ regex_replace etcd_data_dir "/+$" "" }}'

- name: Work out what the member must run
  vars:
    present: >-
      {{ expr "(etcd_running_hosts or etcd_data_hosts or etcd_hosts) | map(attribute='version') | select | list" }}
    newest: >-
      {{ expr "present | map('split', '.') | map('map', 'int') | map('list') | max | join('.') if present else ''" }}
  set_fact:
    etcd_declared:
      version: '{{ regex_replace (or etcd_given_version newest etcd_default_version) "^v" "" }}'
      env: >-
        {{ expr "etcd_base_env | combine(etcd_tls_env if etcd_tls | bool else {}, etcd_given_env | resolve_env)" }}

- name: Check that each member has a name and an address of its own
  vars:
    others: >-
      {{ expr "(etcd_identities + etcd_data_hosts | selectattr('host', 'in', etcd_absent_hosts) | list)" }}
  assert:
    that:
      - others | selectattr('name', 'eq', etcd_identity.name) | list | length == 1
      - others | selectattr('peer_url', 'eq', etcd_identity.peer_url) | list | length == 1
    fail_msg: >-
      Another host of the group has the name {{ etcd_identity.name }} or the address {{ etcd_identity.peer_url }} too.
      Give each its own etcd_member_name and etcd_address.
    quiet: true
