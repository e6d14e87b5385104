# A folder on the controller that already holds the binaries, for sites with no internet.
artifact_dir: ""
# Whether a missing file is downloaded. If not, it is an error.
artifact_download: "{{ not artifact_dir }}"
artifact_cache_dir: >-
  {{ default (lookup "env" "XDG_CACHE_HOME") "~/.cache" true }}/tsplay/artifacts

# Point these at a mirror that keeps the makers' paths.
kubernetes_download_url: https://dl.k8s.io
github_url: https://github.com

# Empty keeps what is installed. A host that has none gets the default.
containerd_version: ""
runc_version: ""
cni_plugins_version: "1.9.0"

# Kubernetes 1.36 no longer supports containerd 1.x.
containerd_default_version: >-
  {{ expr "'2.3.4' if kubernetes_release is version('1.36', '>=') else '1.7.34'" }}
runc_default_version: "1.3.6"

artifact_arch: "{{ node_arch }}"
