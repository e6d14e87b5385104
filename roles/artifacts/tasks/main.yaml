# Takes "artifacts", a list of {name, version, arch, url, checksum_url} that may differ from host to host.
# Afterwards each is at artifact_root/name/version/arch/file on the controller, and matches the .sha256 beside it.
- name: List the files that the host needs
  set_fact:
    artifact_root: "{{ realpath (expanduser (default artifact_dir artifact_cache_dir true)) }}"
    artifacts_wanted: "{{ artifacts }}"

- name: Get each file once
  when: artifact_files | length > 0
  skip_reason: no host needs a binary
  run_once: true
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
    artifact_files: '{{ default (from_yaml (lookup "template" "files.yaml.hbs")) (list) true }}'
  block:
    - name: Look for the files and their checksums
      stat: { path: "{{ item }}", follow: true, get_checksum: false }
      loop: >-
        {{ expr "artifact_files | map(attribute='path') | product(['', '.sha256']) | map('join') | list" }}
      register: artifact_stats

    - name: List the missing files
      vars:
        artifact_absent: >-
          {{ expr "artifact_stats.results | rejectattr('stat.exists') | map(attribute='item')
                   | map('regex_replace', '[.]sha256$', '') | list" }}
      set_fact:
        artifacts_missing: '{{ selectattr artifact_files "path" "in" artifact_absent }}'

    - name: Stop if a file is missing and may not be downloaded
      assert:
        that: not artifacts_missing or artifact_download | bool
        fail_msg: |-
          artifact_dir lacks these files, or the .sha256 beside them:
          {{#each artifacts_missing as |file|}}
          - {{ file.path }} (from {{ file.url }})
          {{/each}}
          Fill it with playbooks/fetch-artifacts.yaml, or set artifact_download=true.
        quiet: true

    - name: Create the folders
      file: { path: "{{ dirname item.path }}", state: directory }
      loop: "{{ artifacts_missing }}"
      loop_control: { label: "{{ dirname item.path }}" }

    - name: Download the missing files
      get_url:
        url: "{{ item.url }}"
        dest: "{{ item.path }}"
        checksum: "sha256:{{ item.checksum_url }}"
        mode: "0644"
      loop: "{{ artifacts_missing }}"
      loop_control: { label: "{{ item.url }}" }
      when: not ansible_check_mode

    - name: Take the checksum of each file
      stat: { path: "{{ item.path }}", follow: true, checksum_algorithm: sha256 }
      loop: '{{ expr "artifact_files | difference(artifacts_missing) if ansible_check_mode else artifact_files" }}'
      loop_control: { label: "{{ item.path }}" }
      register: artifact_sums

    - name: Keep the checksums of the downloads
      copy:
        dest: "{{ item.item.path }}.sha256"
        content: "{{ item.stat.checksum }}  {{ basename item.item.path }}\n"
        mode: "0644"
      loop: '{{ selectattr artifact_sums.results "item" "in" artifacts_missing }}'
      loop_control: { label: "{{ item.item.path }}" }

    - name: Check each file against its checksum
      assert:
        that: item.stat.checksum == artifact_expected
        fail_msg: >-
          Checksum mismatch: {{ item.item.path }} has the sha256 {{ item.stat.checksum }}, but its .sha256 says
          {{ to_json artifact_expected }}. Delete both and fetch the file again.
        quiet: true
      vars:
        artifact_expected: >-
          {{ expr "lookup('file', item.item.path ~ '.sha256').split() | first | default('') | lower" }}
      loop: "{{ artifact_sums.results }}"
      loop_control: { label: "{{ item.item.path }}" }
