#!/bin/bash
# Stands in for k3s or k8e, whichever it is installed as. It runs no containers: it reads the config as they do,
# leaves their files, and registers a Node with the lab's real API server. It is stricter about unknown settings.
# As in their source, a server says that it is ready before its Node exists, and labels that Node later still.
set -euo pipefail
version=@VERSION@
program=${0##*/}
if [ "$program" = k3s ]; then
  etc=/etc/rancher/k3s data=/var/lib/rancher/k3s domain=etcd.k3s.cattle.io own='flannel-backend disable-network-policy'
else
  etc=/etc/k8e data=/var/lib/k8e domain=etcd.k8e.sh own=disable-cilium
fi
agent_flags='server token-file node-name node-ip node-taint pause-image snapshotter kubelet-arg'
server_flags="$agent_flags $own cluster-init cluster-cidr service-cidr cluster-domain tls-san"
kit=/opt/stand-in
tokens=/api/v1/namespaces/kube-system/secrets

fatal() {
  echo "level=fatal msg=\"$1\"" >&2
  exit 1
}
config() { cat "$etc/config.yaml" "$etc"/config.yaml.d/*.yaml 2>/dev/null || true; }
setting() { config | sed -n "s/^$1: //p" | tail -n 1; }
taints() {
  sed -n '/^node-taint:/,/^[a-z]/s/^ *- //p' "$etc/config.yaml" | tr -d "\"'" |
    sed -E 's/^([^=:]*)=?(.*):(.*)$/{"key": "\1", "value": "\2", "effect": "\3"}/' | paste -sd ,
}
api() {
  local type=json
  [ "$1" != PATCH ] || type=merge-patch+json
  curl -fsS --cacert $kit/ca.crt --cert $kit/admin.pem --connect-to ::10.0.2.100: -X "$1" "https://kubernetes:6443$2" \
    -H "Content-Type: application/$type" ${3:+--data "$3"}
}

check_token() {
  local token
  token=$(cat "$(setting token-file)")
  if [ "$1" = server ]; then
    [ "$token" = K10hash::server:stand-in-secret ] || fatal 'a server needs the server token'
  elif [ ! -e $data/agent/kubelet.kubeconfig ]; then
    curl -fsS --cacert $kit/ca.crt -H "Authorization: Bearer ${token##*::}" "$(setting server)/api" >/dev/null ||
      fatal 'the server refused the token'
  fi
}

label() {
  sleep 10
  api PATCH "/api/v1/nodes/$1" '{"metadata": {"labels":
    {"node-role.kubernetes.io/control-plane": "true", "node-role.kubernetes.io/etcd": "true"}}}' >/dev/null
}

run() {
  local flags=${1}_flags key name
  for key in $(config | sed -n 's/^\([a-z-]*\)+\?:.*/\1/p'); do
    [[ " ${!flags} " = *" $key "* ]] || fatal "flag provided but not defined: $key"
  done
  if [ -n "$(setting server)" ]; then check_token "$1"; else [ "$(setting cluster-init)" = true ] || fatal 'no server'; fi

  mkdir -p $data/agent
  cp $kit/ca.crt $data/agent/server-ca.crt
  : >$data/agent/kubelet.kubeconfig
  if [ "$1" = server ]; then
    mkdir -p $data/server/db
    echo K10hash::server:stand-in-secret >$data/server/token
    install -m 600 $kit/admin.conf "$etc/$program.yaml"
    # Like a container's shim, the relay outlives the service. After a restart the old one still has the port.
    env -u NOTIFY_SOCKET systemd-socket-activate --listen 0.0.0.0:6443 /lib/systemd/systemd-socket-proxyd 10.0.2.100:6443 &
    systemd-notify --ready --pid=$$
    sleep 3
  fi

  name=$(setting node-name)
  api POST /api/v1/nodes '{"metadata": {"name": "'"$name"'"}, "spec": {"taints": ['"$(taints)"']}}' &>/dev/null || true
  [ "$1" != server ] || label "$name" &
  while true; do
    api PATCH "/api/v1/nodes/$name/status" '{"status": {
      "addresses": [{"type": "InternalIP", "address": "'"$(setting node-ip)"'"}],
      "nodeInfo": {"kubeletVersion": "v'$version'", "containerRuntimeVersion": "containerd://0"},
      "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "'"$(date -u +%FT%TZ)"'"}]}}' >/run/stand-in.json
    if grep -q "\"$domain/remove\"" /run/stand-in.json; then
      api PATCH "/api/v1/nodes/$name" '{"metadata": {"annotations": {"'$domain'/removed-node-name": "'"$name"'"}}}' >/dev/null
    fi
    systemd-notify --ready --pid=$$
    sleep 20
  done
}

case "$1 ${2-}" in
'server ' | 'agent ') run "$1" ;;
'crictl info') ;;
'crictl pull') grep -qF "\"${3%%/*}\":" "$etc/registries.yaml" || fatal "no settings for the registry of $3" ;;
kubectl\ *) exec $kit/kubectl "${@:2}" ;;
'token create')
  id=$(printf %06x $((RANDOM * 512)))
  api POST $tokens '{"metadata": {"name": "bootstrap-token-'"$id"'"}, "type": "bootstrap.kubernetes.io/token", "stringData":
    {"token-id": "'"$id"'", "token-secret": "standinsecret000", "usage-bootstrap-authentication": "true"}}' >/dev/null
  echo "K10hash::$id.standinsecret000"
  ;;
'token delete') api DELETE "$tokens/bootstrap-token-$3" >/dev/null ;;
*) fatal "no such command: $*" ;;
esac
