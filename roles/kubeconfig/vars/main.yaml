# kubeadm's own file names the endpoint. That of k3s or k8e names the host's loopback.
kubeconfig_endpoint: "{{#if (ne kubernetes_distribution 'kubeadm')}}{{ k3s_endpoint }}{{/if}}"
