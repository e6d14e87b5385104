# Names of checks to leave out: os, architecture, version_skew, clock, ports, disk, api_server.
preflight_skip: []

# Free space that a new node needs for images and for the kubelet.
preflight_min_disk_mb: 2048

# Seconds that a new node's clock may differ from the control plane's, or from the controller's if there is none yet.
preflight_max_clock_skew: 30
