#!/bin/sh
# Stops this host's control plane, and keeps its data in KEPT with the files that it ran with.
# Its manifests wait in PARKED, so that a reboot starts no etcd on an empty folder.
set -eu
umask 077
manifests=/etc/kubernetes/manifests

processes() {
  for comm in $(grep -lsxE "$1" /proc/[0-9]*/comm); do
    folder=${comm%/comm}
    if [ "$folder/ns/net" -ef /proc/1/ns/net ] && grep -qs kubepods "$folder/cgroup" && grep -qsaF -e "$2" "$folder/cmdline"; then
      echo "${folder#/proc/}"
    fi
  done
}

# Signals the processes until they have ended. The kubelet may have started one just before it stopped.
end() {
  for _ in $(seq 60); do
    pids=$(processes "$2" "$3")
    [ -n "$pids" ] || return 0
    kill -s "$1" $pids 2>/dev/null || :
    sleep 1
  done
  return 1
}

[ "$(systemctl show kubelet --property LoadState --value)" = not-found ] || systemctl stop kubelet
mkdir -p "$PARKED"
for name in etcd kube-apiserver kube-controller-manager kube-scheduler; do
  [ ! -e $manifests/$name.yaml ] || mv $manifests/$name.yaml "$PARKED/"
done
# These hold no data, and an API server would wait a minute for its clients.
end KILL 'kube-(apiserver|controller|scheduler)' ''
end TERM etcd "$PKI/etcd/" || end KILL etcd "$PKI/etcd/"

[ -e "$OLD_DATA_DIR/member" ] || exit 0
mkdir -p "$KEPT"
cp -a "$PARKED" "$KEPT/manifests"
[ ! -d /etc/kubernetes ] || tar -c -C /etc --exclude=kubernetes/tmp kubernetes | tar -x -C "$KEPT"
mv "$OLD_DATA_DIR/member" "$KEPT/member"
sync
