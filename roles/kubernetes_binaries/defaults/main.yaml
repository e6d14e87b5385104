# A member keeps its binaries: changing them needs a drain, which is upgrade-cluster's job.
kubernetes_binaries_install: "{{ not node_is_member }}"
