#!/bin/sh
# Starts the control plane that stop.sh stopped, on the restored data.
set -eu
mv -T "$UNPACKED/member" "$DATA_DIR/member"
rmdir "$UNPACKED"
sync
mv "$PARKED"/*.yaml /etc/kubernetes/manifests/
rmdir "$PARKED"
systemctl start kubelet
