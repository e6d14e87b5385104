registry_pem_settings: [ca, client_cert, client_key]
registry_settings:
  [host, ca, ca_file, client_cert, client_cert_file, client_key, client_key_file, username, password, plain_http, skip_verify, mirrors]
registry_file_folders: ['{{ default inventory_dir "." true }}', "{{ playbook_dir }}"]

registry_is_list: >-
  {{ expr "registries is sequence and registries is not string and registries is not mapping" }}
# The entries that can be read at all. registry_problems names the others.
registry_entries: >-
  {{ expr "registries | select('mapping') | selectattr('host', 'defined') | selectattr('host', 'string') | list
           if registry_is_list else []" }}
