# One entry for each registry that needs more than the defaults. Only "host" is required.
#
#   - host: registry.example.test:5000
#     ca_file: certs/ca.crt                 # or ca: PEM text
#     client_cert_file: certs/client.crt    # or client_cert
#     client_key_file: certs/client.key     # or client_key
#     username: pull
#     password: "secret"
#     plain_http: false
#     skip_verify: false
#     mirrors: [https://mirror.example.test]
registries: []

# Small images that each node must be able to pull after its settings have changed. If it cannot, it is rolled back.
registry_check_images: []
