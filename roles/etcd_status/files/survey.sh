#!/bin/sh
# Prints what this host holds of etcd, as JSON. Changes nothing.

field() { [ ! -f "$1" ] || sed -n "s/^$2=//p" "$1"; }
recorded() { field /etc/etcd/member "$1"; }
holds_data() { set -- "$1"/member/wal/*.wal && [ -f "$1" ]; }
boolean() { if "$@"; then echo true; else echo false; fi; }

if [ -f /etc/etcd/member ]; then
  # Data that was moved by hand is found at the declared place.
  data_dir=$(recorded data_dir)
  holds_data "$data_dir" || data_dir=$DECLARED_DATA_DIR
  foreign=false
else
  data_dir=$DECLARED_DATA_DIR
  load_state=$(systemctl show --property LoadState --value etcd) || exit
  if holds_data "$data_dir" || [ "$load_state" = loaded ]; then foreign=true; else foreign=false; fi
fi
holds_data "$data_dir" || data_dir=

pid=$(systemctl show --property MainPID --value etcd) || exit
version=$("/proc/$pid/exe" --version 2>/dev/null | sed -n 's/^etcd Version: //p')
running=$(boolean [ -n "$version" ])
[ -n "$version" ] || version=$(readlink /opt/etcd/current)

trusts=
[ ! -f /etc/etcd/pki/ca.crt ] || trusts=$(tr -d '[:space:]' </etc/etcd/pki/ca.crt | sha256sum)

cat <<END
{"host": $HOST_JSON, "format": "$(recorded format)", "foreign": $foreign,
 "name": "$(recorded name)", "address": "$(recorded address)",
 "peer_url": "$(recorded peer_url)", "client_url": "$(recorded client_url)",
 "has_data": $(boolean [ -n "$data_dir" ]), "data_dir": "$data_dir",
 "running": $running, "version": "$version",
 "bootstrap": "$(field /etc/etcd/bootstrap.env ETCD_INITIAL_CLUSTER_STATE)",
 "restoring": $(boolean [ -e /etc/etcd/restoring ]),
 "keeps_ca": $(boolean [ -f /etc/etcd/ca/ca.crt ]), "trusts": "${trusts%% *}"}
END
