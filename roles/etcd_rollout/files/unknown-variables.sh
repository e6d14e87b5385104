#!/bin/sh
# Prints the name of each ETCD_ variable that the running etcd ignored. It only logs them, as it starts.
invocation=$(systemctl show --property InvocationID --value etcd)
[ -n "$invocation" ] || exit 0
journalctl --output cat "_SYSTEMD_INVOCATION_ID=$invocation" | head -n 200 |
  sed -n 's/.*unrecognized environment variable[^E]*\(ETCD_[A-Za-z0-9_]*\)=.*/\1/p'
