# Leaves the OS of every host alone. Members are left alone in any case.
skip_configure_os: false

# Lines for /etc/hosts, as name: address. The node's own name is always there.
hosts_entries: {}

# Added to what Kubernetes needs.
configure_os_extra_modules: []
configure_os_extra_sysctls: {}
configure_os_extra_packages: []
