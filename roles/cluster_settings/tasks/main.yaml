- name: Point out settings that the running cluster does not have
  run_once: true
  vars:
    settings_merged: "{{ combine cluster_configuration kubeadm_declared recursive=true }}"
    settings_different: '{{ map (difference (dict2items settings_merged) (dict2items cluster_configuration)) attribute="key" }}'
  warn:
    msg: |-
      These settings take effect only when a cluster is created, and this one has others:
      {{#each settings_different as |key|}}
      - {{ key }}: declared {{ to_json (get kubeadm_declared key) }}, running {{ to_json (default (get cluster_configuration key) null) }}
      {{/each}}
  when: cluster_configuration | length > 0 and settings_different | length > 0
  skip_reason: the cluster has the declared settings
