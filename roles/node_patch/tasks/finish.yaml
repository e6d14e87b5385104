# For "tsplay apply": only the nodes on which a patch run was cut off.
- name: See whether a patch run was cut off
  patch_unfinished:
  register: patch_left

- name: Finish the patch run
  include_tasks: main.yaml
  when: patch_left.unfinished
  skip_reason: none was cut off on {{ node_name }}
