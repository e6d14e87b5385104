- name: Check that the cluster can do without the host
  when: node_patch.update or node_patch.reboot
  skip_reason: it only has to be put back in service
  block:
    - name: Check that etcd keeps its quorum
      patch_spare:
      delegate_to: "{{ cluster_delegate }}"

    - name: Check that another API server serves
      control_plane_spare: { name: kube-apiserver }
      when: node_plan.control_plane and node_plan.kubeadm is not none
      skip_reason: the host runs no API server of kubeadm's

- name: Create the directory for the marker
  file: { path: "{{ dirname patch_host.marker }}", state: directory }

- name: Note that the patching has begun
  copy: { dest: "{{ patch_host.marker }}", content: "version: 1\n", mode: "0644" }

- name: Take the node out of service
  when: node_patch.drain
  skip_reason: nothing is left to do on it, or there is no other node for its pods
  delegate_to: "{{ cluster_delegate }}"
  block:
    - name: Cordon the node
      patch_cordon: { cordoned: true }

    - name: Drain the node
      node_drain: { node: "{{ node_name }}", kubectl: "{{ cluster_kubectl }}" }

- name: Update and reboot
  when: node_patch.update or node_patch.reboot
  skip_reason: an earlier run has
  environment: "{{ node_plan.os.environment }}"
  block:
    - name: Update the packages
      patch_update:

    - name: See whether the host needs a reboot
      patch_reboot_needed:
      register: patch_updated

    - name: Reboot the host
      reboot: { reboot_timeout: "{{ patch_host.settings.patch_reboot_timeout }}" }
      when: patch_updated.reboot
      skip_reason: it needs none

- name: Read which boot this is
  patch_boot:
  register: patch_booted

- name: Put the node back in service
  delegate_to: "{{ cluster_delegate }}"
  block:
    - name: Wait until the node is back
      patch_wait: { boot_id: "{{ patch_booted.boot_id }}", now: "{{ patch_booted.now }}" }

    - name: Uncordon the node
      patch_cordon: { cordoned: false }

- name: Note that the patching is finished
  file: { path: "{{ patch_host.marker }}", state: absent }
