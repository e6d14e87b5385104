# -e gives text, so "a,b" is a list too.
etcd_named_members: >-
  {{ expr "etcd_remove_members.split(',') | map('trim') | select | list if etcd_remove_members is string
           else etcd_remove_members | default([], true) | map('string') | list" }}

etcd_manifest_spec: >-
  {{ expr "etcd_manifests[0].spec if etcd_manifests else {}" }}
etcd_manifest_pod: "{{ default etcd_manifest_spec.pod (dict) true }}"
etcd_given_version: "{{ default etcd_manifest_spec.version etcd_version true }}"
etcd_given_env: >-
  {{ expr "(etcd_manifest_pod.etcdEnv if etcd_manifests else etcd_env) | default([], true)" }}

# Each of these describes pods, and means nothing on a host.
etcd_unused_spec_keys: [repository]
etcd_unused_pod_keys:
  [labels, annotations, nodeSelector, affinity, antiAffinity, resources, tolerations, persistentVolumeClaimSpec,
   busyboxImage, securityContext, DNSTimeoutInSecond, ClusterDomain, priorityClassName]

# Variables that etcd_env may not set, by the reason.
etcd_reserved_env:
  - names: ETCD_(NAME|INITIAL_CLUSTER.*|INITIAL_ADVERTISE_PEER_URLS|DISCOVERY.*|FORCE_NEW_CLUSTER|PROXY)
    reason: would change the member's identity or cluster
  - names: ETCD_(DATA|WAL)_DIR
    reason: would change the member's data folder; etcd_data_dir sets that
  - names: ETCD_(LISTEN_(PEER|CLIENT)|ADVERTISE_CLIENT)_URLS
    reason: would change the member's address; etcd_address, etcd_client_port and etcd_peer_port set that
  - names: ETCD_(PEER_)?(CERT_FILE|KEY_FILE|TRUSTED_CA_FILE|CLIENT_CERT_AUTH|AUTO_TLS)
    reason: would change the member's certificates; etcd_tls and etcd_ca_cert_file set those
  - names: ETCD_CONFIG_FILE
    reason: makes etcd ignore every other variable
  - names: ETCD_VERSION
    reason: is not a setting of etcd; etcd_version or spec.version chooses the version
  - names: "{{ etcd_systemd_env }}"
    reason: belongs to systemd
# From "Environment variables set or propagated by the service manager" in systemd.exec(5).
etcd_systemd_env: >-
  (PATH|LANG|LANGUAGE|LC_\w+|USER|LOGNAME|HOME|SHELL|TERM|INVOCATION_ID|JOURNAL_STREAM|LOG_NAMESPACE|NOTIFY_SOCKET|(SYSTEMD|WATCHDOG|MEMORY_PRESSURE|CPU_PRESSURE|IO_PRESSURE)_\w+|(RUNTIME|STATE|CACHE|LOGS|CONFIGURATION|CREDENTIALS)_DIRECTORY)

etcd_origin: >-
  {{ expr "('https://' if etcd_tls | bool else 'http://') ~ ('[' ~ etcd_address ~ ']' if ':' in etcd_address else etcd_address)" }}
etcd_local_url: >-
  {{ expr "'https' if etcd_tls | bool else 'http'" }}://127.0.0.1:{{ etcd_client_port }}
etcd_base_env:
  ETCD_NAME: "{{ etcd_identity.name }}"
  ETCD_DATA_DIR: "{{ etcd_identity.data_dir }}"
  ETCD_LISTEN_PEER_URLS: "{{ etcd_identity.peer_url }}"
  ETCD_INITIAL_ADVERTISE_PEER_URLS: "{{ etcd_identity.peer_url }}"
  ETCD_LISTEN_CLIENT_URLS: '{{ join (unique (list etcd_identity.client_url etcd_local_url)) "," }}'
  ETCD_ADVERTISE_CLIENT_URLS: "{{ etcd_identity.client_url }}"
etcd_tls_env:
  ETCD_CERT_FILE: /etc/etcd/pki/member.crt
  ETCD_KEY_FILE: /etc/etcd/pki/member.key
  ETCD_TRUSTED_CA_FILE: /etc/etcd/pki/ca.crt
  ETCD_CLIENT_CERT_AUTH: "true"
  ETCD_PEER_CERT_FILE: /etc/etcd/pki/member.crt
  ETCD_PEER_KEY_FILE: /etc/etcd/pki/member.key
  ETCD_PEER_TRUSTED_CA_FILE: /etc/etcd/pki/ca.crt
  ETCD_PEER_CLIENT_CERT_AUTH: "true"

etcd_identities: >-
  {{ expr "ansible_play_hosts | map('extract', hostvars, 'etcd_identity') | list" }}
# This host in the cluster's list of members; empty if it is not there.
etcd_entry: >-
  {{ expr "etcd_members | selectattr('peer_url', 'eq', etcd_identity.peer_url) | first | default({})" }}
