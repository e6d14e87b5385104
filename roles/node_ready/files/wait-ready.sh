#!/bin/sh
# Waits up to TIMEOUT seconds for NODE. If it is still not Ready, fails with the kubelet's own reason.
$KUBECTL wait "node/$NODE" --for condition=Ready --timeout "${TIMEOUT}s" 2>/dev/null && exit

reason=$($KUBECTL get node "$NODE" --output 'jsonpath={.status.conditions[?(@.type=="Ready")].message}' 2>&1)
echo "$NODE is not Ready after $TIMEOUT s: $reason" >&2
exit 1
