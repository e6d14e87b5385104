- name: Comment out swap in /etc/fstab
  replace:
    path: /etc/fstab
    regexp: '^([ \t]*[^#\s]\S*[ \t]+\S+[ \t]+swap\b.*)$'
    replace: '# \1'

# zram and swap partitions that systemd finds by itself are not in fstab.
- name: Keep systemd from turning swap on at boot
  systemd: { name: swap.target, masked: true }

- name: Turn off the swap in use
  command: swapoff -a
  when: node_plan.os.swap_in_use
  skip_reason: no swap is in use
