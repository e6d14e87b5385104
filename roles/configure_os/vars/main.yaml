configure_os_modules: '{{ union (list "overlay" "br_netfilter") configure_os_extra_modules }}'

configure_os_sysctls:
  net.ipv4.ip_forward: 1
  net.bridge.bridge-nf-call-iptables: 1
  net.bridge.bridge-nf-call-ip6tables: 1

configure_os_family_packages:
  Debian: [conntrack, iptables, iproute2, kmod, tar, gzip]
  RedHat: [conntrack-tools, iptables, iproute, kmod, tar, gzip]
configure_os_packages: >-
  {{ union (default (get configure_os_family_packages node_os_family) (list)) configure_os_extra_packages }}
