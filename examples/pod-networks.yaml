# The usual pod networks as add-ons. None of these has been run: check each version and its values against its makers' manual.
#   tsplay apply -e @examples/pod-networks.yaml -e network=cilium
# With add-ons of your own, copy one entry to the top of "addons" instead.
pod_network: none
pod_subnet: 10.244.0.0/16
addons: ["{{ get networks network }}"]

networks:
  cilium:
    name: cilium
    namespace: kube-system
    chart: cilium
    repo: https://helm.cilium.io
    version: "1.18.2"
    values:
      ipam: { mode: kubernetes }
      operator: { replicas: 1 }

  calico:
    name: calico
    namespace: tigera-operator
    chart: tigera-operator
    repo: https://docs.tigera.io/calico/charts
    version: v3.30.3
    # The operator fills this object in.
    ignore: [Installation/default]
    values:
      installation:
        calicoNetwork:
          ipPools: [{ cidr: "{{ pod_subnet }}", encapsulation: VXLAN }]

  flannel:
    name: flannel
    namespace: kube-flannel
    chart: flannel
    repo: https://flannel-io.github.io/flannel
    version: v0.27.3
    values: { podCidr: "{{ pod_subnet }}" }
