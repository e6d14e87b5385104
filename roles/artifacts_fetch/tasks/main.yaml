- name: Check what is asked for
  assert:
    that: item.ok
    fail_msg: "{{ item.fix }}"
    quiet: true
  loop:
    - ok: '{{ ne (default artifact_dir "") "" }}'
      fix: Set artifact_dir to the folder to fill.
    - ok: >-
        {{ expr "fetch_versions | length > 0 and fetch_versions | reject('match', '[0-9]+[.][0-9]+[.][0-9]+([-+].+)?$') | list | length == 0" }}
      fix: Set kubernetes_version, with all three parts, as in "1.34.3".
    - ok: >-
        {{ expr "fetch_architectures | length > 0 and fetch_architectures | difference(['amd64', 'arm64']) | length == 0" }}
      fix: architectures takes amd64, arm64 or both.
    - ok: >-
        {{ expr "fetch_distribution in ['kubeadm', 'k3s', 'k8e']" }}
      fix: kubernetes_distribution is {{ to_json fetch_distribution }}. Use kubeadm, k3s or k8e.
  loop_control: { label: "{{ item.fix }}" }

- name: Fetch each version for each architecture
  include_role: { name: artifacts }
  vars:
    kubernetes_release: "{{ fetch_pair.[0] }}"
    artifact_arch: "{{ fetch_pair.[1] }}"
    artifact_download: true
    artifacts: >-
      {{ expr "([artifact_kubeadm, artifact_kubelet, artifact_kubectl, artifact_cni_plugins, artifact_containerd, artifact_runc]
                if fetch_distribution == 'kubeadm' else [artifact_k3s]) + ([fetch_etcd] if fetch_etcd_release else [])" }}
  loop: "{{ product fetch_versions fetch_architectures }}"
  loop_control: { loop_var: fetch_pair }
