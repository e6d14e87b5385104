#!/bin/sh
# Prints the status of the cluster as JSON. Exits 3 only if this host certainly holds no cluster.
# Reads KUBECTL, ADMIN_KUBECONFIG, CLUSTER_STATE, OTHER_STATE, JOIN_MARKER and API_TIMEOUT.
set -eu

refuse() {
  echo "$1" >&2
  exit 1
}

for path in $OTHER_STATE; do
  [ ! -e "$path" ] || refuse "it holds a cluster of another distribution ($path): check kubernetes_distribution"
done
[ ! -e "$JOIN_MARKER" ] || exit 3
if [ ! -e "$ADMIN_KUBECONFIG" ]; then
  [ ! -e "$CLUSTER_STATE" ] || refuse "it has $CLUSTER_STATE, but $ADMIN_KUBECONFIG is missing"
  exit 3
fi

set -- $KUBECTL
program=$(command -v "$1") || refuse "$1 is not installed"
shift
kubectl="$program $* --kubeconfig=$ADMIN_KUBECONFIG --cache-dir=/dev/null"
ask() { $kubectl --request-timeout="${API_TIMEOUT}s" "$@"; }
field() { sed -n "s/^ *$1: *//p" "$ADMIN_KUBECONFIG" | head -n 1 | tr -d '"'; }

version=$(ask get --raw /version)
settings=$(ask get configmap --namespace kube-system kubeadm-config kubelet-config tsplay-pod-network --ignore-not-found --output json)
# A whole Node object is some 10 kB, so only what the roles use leaves this host.
nodes=$(ask get nodes --output go-template='
{{- define "texts"}}{ {{- $comma := ""}}{{range $key, $value := .}}{{$comma}}{{printf "%q:%q" $key $value}}{{$comma = ","}}{{end -}} }{{end}}
{{- range $index, $node := .items}}{{if $index}},{{end}}{
"name": "{{.metadata.name}}",
"addresses": [{{$comma := ""}}{{range .status.addresses}}{{if eq .type "InternalIP"}}{{$comma}}"{{.address}}"{{$comma = ","}}{{end}}{{end}}],
"ready": {{$ready := false}}{{range .status.conditions}}{{if eq .type "Ready"}}{{$ready = eq .status "True"}}{{end}}{{end}}{{$ready}},
"version": "{{.status.nodeInfo.kubeletVersion}}",
"runtime": "{{.status.nodeInfo.containerRuntimeVersion}}",
"control_plane": {{$is := false}}{{range $key, $_ := .metadata.labels}}{{if eq $key "node-role.kubernetes.io/control-plane"}}{{$is = true}}{{end}}{{end}}{{$is}},
"labels": {{template "texts" .metadata.labels}},
"taints": [{{range $at, $_ := .spec.taints}}{{if $at}},{{end}}"{{.key}}{{with .value}}={{.}}{{end}}:{{.effect}}"{{end}}],
"declared": { {{- $comma = ""}}{{range $key, $value := .metadata.annotations}}{{if eq $key "tsplay/labels" "tsplay/taints"}}{{$comma}}{{printf "%q:%q" $key $value}}{{$comma = ","}}{{end}}{{end -}} }
}{{end}}')

printf '{"kubectl": "%s", "server": "%s", "ca": "%s", "version": %s, "settings": %s, "nodes": [%s], "now": %s}\n' \
  "$kubectl" "$(field server)" "$(field certificate-authority-data)" "$version" "${settings:-null}" "$nodes" "$(date +%s)"
