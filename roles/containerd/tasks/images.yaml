- name: Load and pin the images of artifact_dir
  images_load:
  any_errors_fatal: "{{ node_plan.readiness.stops_rollout }}"
