pod_network_text: '{{ lookup "file" node_plan.pod_network.manifest }}'
pod_network_options: [--server-side, --force-conflicts, --field-manager=tsplay, --filename=-]
