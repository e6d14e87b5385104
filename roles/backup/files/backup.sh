#!/bin/sh
# Written by tsplay. Saves this host's cluster as one archive in BACKUP_DIR, and prints its path. Then it deletes all
# but the newest KEEP that this host has made of this cluster for this REASON. PKI is the folder of the certificates.
set -eu
umask 077
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
unset HTTPS_PROXY https_proxy
manifests=/etc/kubernetes/manifests
admin=/etc/kubernetes/admin.conf

fail() {
  echo "$*" >&2
  exit 1
}

# A pod with a network of its own may run the same program, for another cluster.
process_of() {
  for comm in $(grep -lsx "$(printf %.15s "$1")" /proc/[0-9]*/comm); do
    if [ "${comm%/comm}/ns/net" -ef /proc/1/ns/net ]; then
      echo "${comm%/comm}"
      return
    fi
  done
}

get() { kubectl --kubeconfig=$admin --cache-dir=/dev/null --request-timeout=120s get "$@"; }

# kubectl is the client for etcd's JSON gateway, since the host has no etcdctl.
etcd() {
  kubectl --kubeconfig=/dev/null --cache-dir=/dev/null --server="$url" --certificate-authority="$PKI/etcd/ca.crt" \
    --client-certificate="$PKI/etcd/healthcheck-client.crt" --client-key="$PKI/etcd/healthcheck-client.key" "$@"
}

field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p"; }

[ -e $manifests/etcd.yaml ] || fail "the host runs no etcd: there is no $manifests/etcd.yaml"
url=$(grep -o -m 1 -e '--advertise-client-urls=[^,"]*' $manifests/etcd.yaml | cut -d = -f 2)
api=$(process_of kube-apiserver)
[ -n "$api" ] || fail 'the API server does not run on this host'

# The CA's key names the cluster, so that a new cluster on this host leaves the old one's archives alone.
[ -e "$PKI/ca.key" ] && identity=$PKI/ca.key || identity=$PKI/ca.crt
prefix=tsplay-$(sha256sum <"$identity" | cut -c 1-8)-$(uname -n)
mkdir -p "$BACKUP_DIR"
exec 9>/run/tsplay-backup.lock
flock 9
work=$BACKUP_DIR/.$prefix-unfinished
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p "$work/backup/cluster" "$work/backup/manifests" "$work/backup/pki/etcd"
cd "$work/backup"

for name in ca.crt ca.key sa.key sa.pub front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key; do
  [ ! -e "$PKI/$name" ] || cp "$PKI/$name" "pki/$name"
done
cp $manifests/etcd.yaml manifests/

# Each file that a flag names is read as the process sees it, wherever the host keeps it.
for name in kube-apiserver kube-controller-manager kube-scheduler; do
  [ -e $manifests/$name.yaml ] || continue
  cp $manifests/$name.yaml manifests/
  process=$(process_of $name)
  root=${process:+$process/root}
  if [ -n "$process" ]; then tr '\0' '\n' <"$process/cmdline"; else sed -n 's/^ *- --/--/p' $manifests/$name.yaml; fi >cluster/$name.flags
  sed -n -e '/^--[^=]*log-\(path\|file\)=/d' -e '/^--[^=]*kubeconfig=\/etc\/kubernetes\/[a-z-]*\.conf$/d' \
    -e '/^--encryption-provider-config$/{n;p;}' -e 's/^--[^=]*=\//\//p' cluster/$name.flags |
    while IFS= read -r path; do
      [ -f "$root$path" ] || continue
      mkdir -p "mounts/$name${path%/*}"
      cp "$root$path" "mounts/$name$path"
    done
done

get --raw=/version >cluster/version.json
get --raw=/api/v1/nodes >cluster/nodes.json
get --raw=/api/v1/namespaces/kube-system/configmaps >cluster/configmaps.json
get --raw='/api/v1/namespaces/kube-public/configmaps?fieldSelector=metadata.name=cluster-info' >cluster/public.json
grep -E '^[ -]*server:' $admin >cluster/server
sed 's/#.*//' /etc/hosts >cluster/hosts
ls /etc/containerd/certs.d >cluster/registries 2>/dev/null || :

version=$(etcd --request-timeout=120s get --raw=/version | field etcdserver)
# A read needs the quorum, so a member that is cut off from the others gives no stale snapshot.
revision=$(echo '{"key": "AA=="}' | etcd --request-timeout=120s create --raw=/v3/kv/range --filename=- | field revision)
[ -n "$version" ] && [ -n "$revision" ] || fail "etcd does not serve at $url"
taken=$(date -u +%Y%m%dT%H%M%SZ)
echo '{}' | etcd --request-timeout=0 create --raw=/v3/maintenance/snapshot --filename=- |
  grep -o '"blob": *"[^"]*' | cut -d '"' -f 4 | base64 -d >snapshot.db
# etcd ends a snapshot with the SHA-256 of the rest.
[ "$(head -c -32 snapshot.db | sha256sum | cut -c 1-64)" = "$(tail -c 32 snapshot.db | od -An -v -tx1 | tr -d ' \n')" ] ||
  fail "the snapshot from $url is incomplete"
[ "$(process_of kube-apiserver)" = "$api" ] || fail 'the API server was restarted meanwhile, so its keys may have changed'

printf '%s\n' format=1 "taken=$taken" "host=$(uname -n)" "reason=$REASON" "etcd=$version" "revision=$revision" >tsplay-backup
find . -type f -exec sha256sum {} + >../SHA256SUMS
mv ../SHA256SUMS .
tar -c -f ../archive -I 'gzip -1' tsplay-backup SHA256SUMS cluster manifests mounts pki snapshot.db
sync ../archive
archive=$BACKUP_DIR/$prefix-$REASON-$taken.tar.gz
mv ../archive "$archive"
sync "$BACKUP_DIR"

# The new one stays, even if the clock has gone back.
d='[0-9][0-9]'
for old in "$BACKUP_DIR/$prefix-$REASON-"$d$d$d${d}T$d$d${d}Z.tar.gz; do
  [ "$old" = "$archive" ] || printf '%s\n' "$old"
done | sort -r | tail -n "+$KEEP" | while IFS= read -r old; do rm -f "$old"; done
echo "$archive"
