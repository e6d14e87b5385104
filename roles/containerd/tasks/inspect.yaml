# Changes nothing. The preparation runs it early, so that a mistake stops the run before any host is touched.
- name: Inspect containerd
  script: inspect.sh
  environment: "{{ containerd_environment }}"
  register: containerd_inspection
  check_mode: false
  changed_when: false

- name: Take in what was found
  set_fact:
    containerd_inspected: "{{ from_toml containerd_inspection.stdout }}"

- name: Work out which files will change
  vars:
    wanted: "{{ containerd_wanted_files }}"
    present: "{{ containerd_inspected.files }}"
    different: '{{ map (difference (dict2items wanted) (dict2items present)) attribute="key" }}'
    foreign: '{{ map (selectattr (dict2items present) "value" "eq" "foreign") attribute="key" }}'
    undeclared: '{{ expr "present | reject(''in'', foreign) | reject(''in'', wanted) | sort" }}'
    programs: >-
      {{ expr "(containerd_programs | map('regex_replace', '^', '/usr/local/bin/') | list if containerd_needs_install else [])
               + (['/usr/local/sbin/runc'] if runc_needs_install else [])" }}
  set_fact:
    containerd_plan:
      foreign: "{{ foreign }}"
      undeclared: "{{ undeclared }}"
      paths: '{{ expr "different + undeclared + programs" }}'
  any_errors_fatal: true
