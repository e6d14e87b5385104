#!/bin/sh
# Written by tsplay. The built-in pod network: a bridge on each node, and VXLAN between the nodes.
# It follows the cluster's nodes by itself, so adding one changes nothing on the others.
# Reads NODE, POD_SUBNET and CNI_CONF_DIR. systemd starts it again whenever the watch ends.
set -eu
link=tsplay.vxlan
fields='{@.metadata.name},{@.spec.podCIDR},{@.status.addresses[?(@.type=="InternalIP")].address}{"\n"}'

nodes() { kubectl --kubeconfig=/etc/kubernetes/kubelet.conf --cache-dir=/dev/null get nodes "$@"; }

# Made from the node's address, so that nodes have nothing to tell each other.
mac() (
  IFS=.
  set -- $1
  printf '02:74:%02x:%02x:%02x:%02x' "$@"
)

rule() {
  table=$1
  shift
  iptables -w -t "$table" -C "$@" 2>/dev/null || iptables -w -t "$table" -A "$@"
}

set_up_this_node() {
  device=$(ip -o -4 address show to "$2" | { read -r _ name _ && echo "$name"; })
  mtu=$(($(cat "/sys/class/net/$device/mtu") - 50))
  if ! ip -o -4 address show dev $link to "${1%/*}" 2>/dev/null | grep -q .; then
    ip link delete $link 2>/dev/null || true
    ip link add $link address "$(mac "$2")" mtu $mtu type vxlan id 1 local "$2" dstport 8472 nolearning
    ip address add "${1%/*}/32" dev $link
  fi
  ip link set $link up
  rule nat POSTROUTING -s "$POD_SUBNET" ! -d "$POD_SUBNET" -j MASQUERADE
  rule filter FORWARD -s "$POD_SUBNET" -j ACCEPT
  rule filter FORWARD -d "$POD_SUBNET" -j ACCEPT

  mkdir -p "$CNI_CONF_DIR"
  cat >"$CNI_CONF_DIR/.tsplay" <<EOF
{
  "cniVersion": "0.4.0",
  "name": "tsplay",
  "plugins": [
    {
      "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true, "mtu": $mtu,
      "ipam": { "type": "host-local", "subnet": "$1", "dataDir": "/run/tsplay-pod-network" }
    },
    { "type": "portmap", "capabilities": { "portMappings": true } }
  ]
}
EOF
  mv "$CNI_CONF_DIR/.tsplay" "$CNI_CONF_DIR/10-tsplay.conflist"
}

route_to() {
  bridge fdb replace "$(mac "$2")" dev $link dst "$2"
  ip neighbour replace "${1%/*}" lladdr "$(mac "$2")" dev $link nud permanent
  ip route replace "$1" via "${1%/*}" dev $link onlink
}

listed=$(nodes --output "jsonpath={range .items[*]}$fields{end}")
IFS=, read -r _ subnet addresses <<EOF
$(echo "$listed" | awk -F, -v node="$NODE" '$1 == node')
EOF
if [ -z "$subnet" ] || [ -z "$addresses" ]; then
  echo "The node $NODE has no pod subnet or no address yet." >&2
  exit 1
fi
set_up_this_node "$subnet" "${addresses%% *}"

# Nodes that left while this was not running.
ip -4 route show dev $link | while read -r subnet _; do
  case $listed in *",$subnet,"*) ;; *) ip route delete "$subnet" dev $link ;; esac
done

nodes --watch --output-watch-events --output "jsonpath={.type},$(printf %s "$fields" | sed 's/{@/{.object/g')" |
  while IFS=, read -r event name subnet addresses; do
    [ "$name" != "$NODE" ] && [ -n "$subnet" ] && [ -n "$addresses" ] || continue
    if [ "$event" = DELETED ]; then
      ip route delete "$subnet" dev $link || true
    else
      route_to "$subnet" "${addresses%% *}"
    fi
  done
