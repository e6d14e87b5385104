- name: List what the site needs
  artifacts_for_site:
  register: artifacts_site

- name: Fetch each version for each architecture
  include_tasks: main.yaml
  vars:
    artifacts: "{{ artifacts_set.files }}"
    artifact_download: true
  loop: "{{ artifacts_site.sets }}"
  loop_control: { loop_var: artifacts_set, label: "{{ artifacts_set.label }}" }

- name: List the images that the site needs
  images_for_site:
  register: artifacts_images
  when: not ansible_check_mode
  skip_reason: this is a check, so there may be no kubeadm to ask

- name: Fetch each image for each architecture
  image_fetch: { name: "{{ item.name }}", arch: "{{ item.arch }}" }
  loop: '{{ expr "artifacts_images.images | default([])" }}'
  loop_control: { label: "{{ item.name }} for {{ item.arch }}" }

- name: Fetch the add-ons' charts
  charts_fetch:
