- name: Measure a new node
  when: not node_is_member
  skip_reason: "{{ node_name }} is already a member of the cluster"
  check_mode: false
  block:
    - name: Read the busy ports and the free disk space
      script: measure.sh
      environment:
        FOLDERS: >-
          {{ expr "preflight_folders | join('\n')" }}
      register: preflight_measured
      changed_when: false

    - name: Try to reach the API server
      needs: []
      wait_for:
        # configure-OS has not written the hosts entries yet.
        host: "{{ default (get hosts_entries preflight_endpoint.hostname) preflight_endpoint.hostname }}"
        port: "{{ default preflight_endpoint.port 443 true }}"
        timeout: "{{ kubernetes_api_timeout }}"
      when: cluster_exists and 'api_server' not in preflight_skip
      register: preflight_api_server
      failed_when: false

- name: List the names and addresses in use
  run_once: true
  vars:
    preflight_peers: >-
      {{ expr "ansible_play_batch | map('extract', hostvars) | list" }}
  set_fact:
    preflight_names: '{{ zip ansible_play_batch (map preflight_peers attribute="node_name") }}'
    preflight_addresses: '{{ zip ansible_play_batch (map preflight_peers attribute="node_ip") }}'

- name: Stop if there is a problem
  vars:
    preflight_problems: >-
      {{ expr "(lookup('template', 'settings.txt.hbs') ~ '\n' ~ lookup('template', 'host.txt.hbs')
                ~ '\n' ~ lookup('template', 'lifecycle.txt.hbs')).splitlines() | map('trim') | select | list" }}
  assert:
    that: not preflight_problems and not registry_problems
    fail_msg: |-
      Nothing was changed. Fix this first:
      {{#each (union preflight_problems registry_problems) as |problem|}}
      - {{ problem }}
      {{/each}}
    quiet: true
  any_errors_fatal: true
