- name: Note where the data is declared to be
  etcd_plan: { decide: data_dir }

- name: Look at every host of the etcd group
  run_once: true
  delegate_to: "{{ item }}"
  etcd_survey: { host: "{{ item }}" }
  loop: "{{ default groups.etcd (list) }}"
  ignore_unreachable: true
  register: etcd_surveys
