# This role serves k8e too, a fork of k3s with the same flags and other paths.

# More settings for config.yaml, under the names of the flags: for servers, and for agents.
k3s_server_config: {}
k3s_agent_config: {}

# Seconds that the service gets to start.
k3s_timeout: 300
