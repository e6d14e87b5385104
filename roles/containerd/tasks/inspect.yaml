# Changes nothing. The preparation runs it early, so that a mistake stops the run before any host is touched.
- name: Inspect containerd
  script: inspect.sh
  environment: "{{ containerd_environment }}"
  register: containerd_inspection
  check_mode: false
  changed_when: false

- name: Point out Kubespray's settings that have no effect
  warn:
    msg: >-
      tsplay does not act on {{ join containerd_ignored_variables ", " }}.
      Declare the same in registries or containerd_extra_config.
  when: containerd_ignored_variables | length > 0
  skip_reason: none are set

- name: Take in what was found
  set_fact:
    containerd_inspected: "{{ from_toml containerd_inspection.stdout }}"

- name: Note the settings that a member keeps
  set_fact:
    containerd_kept_settings: '{{ from_yaml (lookup "template" "kept-settings.yaml.hbs") }}'

- name: Work out which files will change
  vars:
    containerd_different: '{{ map (difference (dict2items containerd_wanted_files) (dict2items containerd_inspected.files)) attribute="key" }}'
    containerd_foreign: '{{ map (selectattr (dict2items containerd_inspected.files) "value" "eq" "foreign") attribute="key" }}'
    containerd_undeclared: '{{ expr "containerd_inspected.files | reject(''in'', containerd_foreign) | reject(''in'', containerd_wanted_files) | sort" }}'
    containerd_new_programs: >-
      {{ expr "(containerd_programs | map('regex_replace', '^', '/usr/local/bin/') | list if containerd_needs_install else [])
               + (['/usr/local/sbin/runc'] if runc_needs_install else [])" }}
  set_fact:
    containerd_plan:
      foreign: "{{ containerd_foreign }}"
      undeclared: "{{ containerd_undeclared }}"
      paths: '{{ expr "containerd_different + containerd_undeclared + containerd_new_programs" }}'
  any_errors_fatal: true

# containerd looks in certs.d/host_5000_ before certs.d/host:5000.
- name: Check that no other hosts.toml hides a declared registry
  vars:
    containerd_hiding: >-
      {{ expr "registry_table | select('search', ':[0-9]+$')
               | map('regex_replace', '^(.*):([0-9]+)$', containerd_certs_dir ~ '/\\1_\\2_/hosts.toml')
               | intersect(containerd_plan.foreign)" }}
  assert:
    that: not containerd_hiding
    fail_msg: >-
      containerd would use {{ join containerd_hiding " and " }}, which tsplay did not write, in place of the declared
      registry. Move its folder out of certs.d.
    quiet: true
  any_errors_fatal: true
