- name: Check that the cluster can spare the host's components
  control_plane_spare: { name: "{{ item }}" }
  loop: "{{ certificates_work.restarts }}"

- name: Renew the certificates
  certificates_renew: { names: "{{ certificates_work.due }}", issuer: "{{ certificates_work.issuer }}" }
  when: certificates_work.due | length > 0
  skip_reason: they have been renewed

- name: Restart each component that holds one
  include_tasks: component.yaml
  loop: "{{ certificates_work.restarts }}"
  loop_control: { loop_var: certificates_component }
  vars: { certificates_patient: false }

- import_tasks: node.yaml
