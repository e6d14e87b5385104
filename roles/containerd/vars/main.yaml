# The first line of each file that tsplay writes, which is how it knows its own.
containerd_header: "# Written by tsplay. Changes made here are lost: change the inventory instead."

containerd_ignored_variables: >-
  {{ query "varnames" "^containerd_(registries_mirrors|registry_auth|insecure_registries|extra_args|additional_runtimes)$" }}

# What is on the host

containerd_found: "{{ containerd_inspected.found }}"
# Debian prints 1.6.20~ds1 and Ubuntu 1.7.12-0ubuntu2. Only a pre-release suffix is part of the version.
containerd_version_pattern: "[0-9]+[.][0-9]+[.][0-9]+(?:-(?:alpha|beta|rc)[.]?[0-9]+)?"
containerd_found_version: '{{ default (regex_search containerd_found.version containerd_version_pattern) "" true }}'
runc_found_version: '{{ default (regex_search containerd_found.runc_version containerd_version_pattern) "" true }}'

containerd_needs_install: >-
  {{ expr "not containerd_found_version or (containerd_version is truthy and containerd_release != containerd_found_version)" }}
runc_needs_install: >-
  {{ expr "not runc_found_version or (runc_version is truthy and runc_release != runc_found_version)" }}

# What is to be there

containerd_running_version: "{{ ternary containerd_needs_install containerd_release containerd_found_version }}"
containerd_binary: '{{ ternary containerd_needs_install "/usr/local/bin/containerd" containerd_found.binary }}'
# containerd itself comes last: until it is in place, the next run installs them all again.
containerd_programs: [ctr, containerd-shim-runc-v2, containerd]

containerd_default_settings:
  root: /var/lib/containerd
  state: /run/containerd
  snapshotter: overlayfs
  cgroup_driver: "{{ cluster_cgroup_driver }}"
  cni_bin_dir: /opt/cni/bin
  cni_conf_dir: /etc/cni/net.d
  sandbox_image: "{{ kubernetes_image_repository }}/pause:{{ containerd_pause_version }}"
containerd_pause_version: >-
  {{ expr "'3.10.1' if kubernetes_release is version('1.34', '>=') else '3.10' if kubernetes_release is version('1.31', '>=') else '3.9'" }}
containerd_declared_settings:
  root: "{{ containerd_root }}"
  state: "{{ containerd_state }}"
  snapshotter: "{{ containerd_snapshotter }}"
  cgroup_driver: "{{ containerd_cgroup_driver }}"
  cni_bin_dir: "{{ containerd_cni_bin_dir }}"
  cni_conf_dir: "{{ containerd_cni_conf_dir }}"
  sandbox_image: "{{ containerd_sandbox_image }}"
# Lowest first: the defaults, what a member's config says, what it is seen to run with, the inventory.
containerd_settings: >-
  {{ expr "[containerd_default_settings, containerd_kept_settings, containerd_inspected.observed if node_is_member else {},
            containerd_declared_settings] | map('dict2items') | flatten | selectattr('value') | items2dict" }}

containerd_base_config: >-
  {{ lookup "template" (ternary (expr "containerd_running_version is match('1[.]')") "config-1.x.toml.hbs" "config-2.x.toml.hbs") }}

containerd_certs_dir: /etc/containerd/certs.d
# Registries that are not served under their own name.
containerd_registry_servers: { docker.io: registry-1.docker.io }
containerd_pem_files:
  ca: { name: tsplay-ca.crt, mode: "0644" }
  client_key: { name: tsplay-client.key, mode: "0600" }
  client_cert: { name: tsplay-client.cert, mode: "0644" }

# The difference

containerd_wanted_files: '{{ from_yaml (lookup "template" "wanted-files.yaml.hbs") }}'
# A run that was cut off, or that rolled back, leaves the rollback folder behind, and a restart may be owed.
containerd_will_change: >-
  {{ expr "containerd_plan.paths | length > 0 or containerd_found.outdated or containerd_found.unfinished" }}
containerd_changing_paths: |-
  {{#each containerd_plan.paths as |path|}}
  {{ path }}
  {{/each}}
# Under --check, a blank host has no unit for systemd to be asked about.
containerd_only_planned: '{{ and ansible_check_mode (not containerd_found.binary) }}'

containerd_environment:
  PATH: "{{ node_path }}"
  HEADER: "{{ containerd_header }}"
  ROLLBACK: /var/lib/tsplay/containerd-rollback
  LOADED_CONFIG: /run/tsplay/containerd.toml
  SOCKET: /run/containerd/containerd.sock
containerd_health_environment:
  PATH: "{{ node_path }}"
  CTR: "{{ dirname containerd_binary }}/ctr"
  SOCKET: "{{ containerd_environment.SOCKET }}"
  TIMEOUT: "{{ containerd_health_timeout }}"
  SETTLE: "{{ ternary containerd_will_change 2 0 }}"
