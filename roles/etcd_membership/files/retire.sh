#!/bin/sh
# Ends etcd on this host, if it is one of the members at PEER_URLS. Its data is renamed, not deleted.
set -e
[ -f /etc/etcd/member ] || exit 0
case " $PEER_URLS " in
  *" $(sed -n 's/^peer_url=//p' /etc/etcd/member) "*) ;;
  *) echo "This host's member is not the one that was removed." >&2 && exit 1 ;;
esac
data_dir=$(sed -n 's/^data_dir=//p' /etc/etcd/member)

systemctl disable --now etcd
[ ! -d "$data_dir/member" ] || mv "$data_dir/member" "$data_dir/removed-$(date -u +%Y%m%dT%H%M%SZ)"
rm -f /etc/systemd/system/etcd.service /usr/local/bin/etcdctl.sh
systemctl daemon-reload
systemctl reset-failed etcd 2>/dev/null || true
cd /etc/etcd
rm -rf ca pki etcd.env bootstrap.env last-good.json member
