// The variables of Kubespray that no rule translates, so that the warning can tell them from the user's own.
import type { Value } from '../../document/value.js';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** By subject. A `*` stands for any text. */
export const NAMED: Readonly<Record<string, readonly string[]>> = {
  'The pod network': words(`
    kube_network_* calico_* calicoctl_* typha_* cilium_* ciliumcli_* flannel_* kube_ovn_* kube_router_* weave_* canal_*
    contiv_* macvlan_* multus_* custom_cni_* peer_with_* nat_outgoing* global_as_num enable_nat_default_gateway
    enable_network_policy cni_bin_owner`),
  'kube-proxy and balancers': words(`
    kube_proxy_* kube_vip_* loadbalancer_apiserver_* use_localhost_as_kubeapi_loadbalancer nginx_kube_apiserver_*
    access_ip access_ip6`),
  DNS: words(`
    dns_mode dns_timeout dns_attempts dns_etchosts dns_min_replicas dns_*_per_replica dns_autoscaler_* dns_cpu_*
    dns_memory_* dns_extra_tolerations dns_prevent_single_point_failure dns_upstream_forward_extra_opts coredns_*
    enable_coredns_* enable_dns_autoscaler nodelocaldns_* enable_nodelocaldns* skydns_server* manual_dns_server
    dnsmasq_dns_server dnsmasq_upstream_dns_servers upstream_dns_servers resolvconf_mode disable_host_nameservers
    remove_default_searchdomains ndots deploy_coredns systemd_resolved_disable_stub_listener`),
  'The control plane': words(`
    kube_api_* kube_apiserver_* kube_controller_* kube_scheduler_* kube_kubeadm_* kube_oidc_* kube_webhook_*
    kube_token_* kube_basic_auth kube_users* kube_encrypt* kube_pod_security_* podsecuritypolicy_* kube_cert_*
    kube_ca_cert_* kube_external_ca_mode kube_asymmetric_encryption_algorithm kube_resource_quota_* kubernetes_audit*
    audit_log_* audit_policy_* audit_webhook_* authorization_modes remove_anonymous_access auto_renew_certificates*
    cert_management certificates_duration certificates_key_size scheduler_plugins_* k8s_image_pull_policy
    kubeadm_enabled kubeadm_control_plane kubeadm_certificate_key kubeadm_*_phases_skip* kubeadm_patches_dir
    kubeadm_join_timeout kubeadm_image_pull_serial kubeadm_upgrade_auto_cert_renewal kubeadm_use_file_discovery
    kubeadm_config_* kubeadm_refresh_token kubeadm_scale_down_coredns_enabled skip_non_kubeadm_warning`),
  'The kubelet': words(`
    kubelet_*cgroup* kubelet_address kubelet_*bind_address kubelet_healthz_port kubelet_authentication_*
    kubelet_authorization_* kubelet_config_dir kubelet_csr_approver_* kubelet_deployment_type
    kubelet_enforce_node_allocatable kubelet_flexvolumes_plugins_dir kubelet_load_modules kubelet_node_*
    kubelet_preferred_address_types kubelet_protect_kernel_defaults kubelet_rotate_* kubelet_secure_addresses
    kubelet_swap_behavior kubelet_systemd_* kubelet_tracing* kubelet_static_pod_path default_kubelet_config_dir
    dynamic_kubelet_* kube_reserved* system_reserved* kube_master_*_reserved system_master_*_reserved
    eviction_hard_control_plane kube_log_level kube_service_cgroups node_volume_attach_limit`),
  'Container runtimes': words(`
    container_manager* deploy_container_engine cri_socket containerd_base_runtime_* containerd_bin_dir
    containerd_default_base_runtime_spec_patch containerd_cfg_dir
    containerd_config containerd_debug_* containerd_disable_* containerd_discard_unpacked_layers
    containerd_enable_* containerd_extra_args containerd_extra_runtime_args containerd_grpc_*
    containerd_image_pull_progress_timeout containerd_limit_* containerd_max_container_log_line_size
    containerd_metrics_* containerd_oom_score containerd_runc_runtime containerd_runtimes containerd_static_binary
    containerd_systemd_dir containerd_tolerate_* containerd_tracing_* containerd_untrusted_* containerd_use_*
    containerd_*_repo_* enable_cdi nri_enabled kata_containers_* gvisor_* crun_enabled youki_* runc_enabled crio_*
    cri_dockerd_* docker_bin_dir docker_cgroup_driver docker_container_storage_* docker_daemon_graph docker_dns_*
    docker_insecure_registries docker_iptables_enabled docker_log_opts docker_mount_flags docker_registry_mirrors
    docker_rpm_keepcache docker_storage_options docker_*_repo_* nvidia_accelerator_* nvidia_driver_* nvidia_gpu_*`),
  etcd: words(`
    etcd_deployment_type etcd_kubeadm_enabled etcd_access_* etcd_backup_prefix etcd_backup_retention_count
    etcd_blkio_weight etcd_cert_alt_* etcd_cert_dir etcd_config_dir etcd_compaction_retention etcd_*_limit
    etcd_election_timeout etcd_events_* etcd_experimental_* etcd_extra_vars etcd_heartbeat_interval etcd_image_*
    etcd_listen_metrics_urls etcd_log_level etcd_max_* etcd_metrics* etcd_peer_client_auth etcd_quota_backend_bytes
    etcd_retries etcd_secure_client etcd_snapshot_count etcd_tls_cipher_suites kube_etcd_*`),
  'Add-ons': words(`
    helm_enabled helm_deployment_type krew_* dashboard_enabled deploy_netchecker registry_enabled registry_namespace
    registry_storage_* registry_disk_size metrics_server_* local_path_provisioner_* local_volume_provisioner_*
    cephfs_provisioner_* rbd_provisioner_* ingress_nginx_* ingress_alb_* ingress_ambassador_* alb_ingress_*
    ingress_publish_status_address cert_manager_* metallb_* matallb_auto_assign argocd_* gateway_api_*
    node_feature_discovery_* prometheus_operator_crds_* csi_snapshot_controller_* snapshot_controller_*
    registry_service_* registry_ingress_* *persistent_volumes* volume_cross_zone_attachment`),
  Clouds: words(`
    external_cloud_provider external_hcloud_* external_huawei* external_openstack_* external_oracle_* external_vsphere_*
    aws_ebs_csi_* azure_csi_* cinder_* gcp_pd_csi_* upcloud_csi_* upcloud_tolerations vsphere_csi_* vsphere_syncer_*
    openstack_lbaas_* openstack_blockstorage_* openstack_cacert`),
  'The OS': words(`
    ntp_enabled ntp_manage_config ntp_force_sync_immediately ntp_tinker_panic rh_subscription_* rhel_enable_repos
    coreos_auto_upgrade preinstall_selinux_state sysctl_file_path sysctl_ignore_unknown_keys system_upgrade*
    override_system_hostname populate_*_to_hosts_file disable_ipv6_dns https_proxy_cert_file no_proxy_exclude_workers
    skip_http_proxy_on_os_packages kube_owner kube_config_dir kube_manifest_dir kube_script_dir disable_fapolicyd
    ubuntu_*_unattended_upgrades* minimal_*_memory_mb ntp_filter_interface pkg_install_timeout`),
  'Downloads and runs': words(`
    kubeadm_download_url kubectl_download_url kubelet_download_url cni_download_url crictl_download_url
    runc_download_url crun_download_url containerd_download_url nerdctl_download_url skopeo_download_url
    helm_download_url get_helm_url storage_googleapis_url gcr_image_repo github_image_repo docker_image_repo
    quay_image_repo download_always_pull download_cache_dir download_container download_force_cache
    download_keep_remote_cache download_localhost download_run_once download_validate_certs local_release_dir
    retry_stagger unsafe_show_logs ignore_assert_errors ping_access_ip allow_unsupported_distribution_setup
    kubeconfig_localhost* kubectl_localhost drain_fallback_* drain_grace_period drain_nodes drain_pod_selector
    drain_retr* upgrade_node_* upgrade_cluster_setup allow_ungraceful_removal reset_nodes pyrepo_*
    skip_downloads kubectl_alias`),
};

/** Names that anyone might choose. They count as Kubespray's only beside one of the others. */
export const COMMON: readonly string[] = words(`
  bin_dir credentials_dir cloud_provider storage_classes searchdomains nameservers ntp_servers ntp_timezone
  docker_version docker_options helm_version crictl_version nerdctl_version crun_version docker_containerd_version
  ntp_restrict epel_enabled rbac_enabled azure_* oci_*`);

/** Stands for any template: the sample works these out from other variables. */
export const WORKED_OUT = '{{ }}';

/**
 * Values that need no warning. Either tsplay does the same, or they are the sample's for something that steers only
 * Kubespray's own run, or for a detail of a feature that is named itself when it is on.
 */
export const QUIET: Readonly<Record<string, Value>> = {
  // tsplay does the same.
  bin_dir: '/usr/local/bin',
  kube_config_dir: '/etc/kubernetes',
  kube_manifest_dir: WORKED_OUT,
  kube_network_plugin: 'cni',
  kube_network_plugin_multus: false,
  kube_network_node_prefix: 24,
  kube_apiserver_port: 6443,
  kube_apiserver_insecure_port: 0,
  kube_apiserver_ip: WORKED_OUT,
  kube_apiserver_use_authentication_config_file: false,
  kube_apiserver_admission_control_config_file: false,
  kube_api_anonymous_auth: true,
  kube_proxy_mode: 'iptables',
  kube_proxy_remove: false,
  kube_proxy_strict_arp: false,
  kube_proxy_nodeport_addresses: WORKED_OUT,
  kube_encrypt_secret_data: false,
  kube_token_auth: false,
  kube_basic_auth: false,
  kube_webhook_token_auth: false,
  kube_webhook_authorization: false,
  kube_reserved: false,
  system_reserved: false,
  kubernetes_audit: false,
  remove_anonymous_access: false,
  auto_renew_certificates: false,
  kubeadm_enabled: true,
  kubelet_cgroup_driver: 'systemd',
  kubelet_rotate_certificates: true,
  kubelet_rotate_server_certificates: false,
  kubelet_authentication_token_webhook: true,
  kubelet_authorization_mode_webhook: true,
  kubelet_deployment_type: 'host',
  dynamic_kubelet_configuration: false,
  k8s_image_pull_policy: 'IfNotPresent',
  container_manager: 'containerd',
  deploy_container_engine: true,
  containerd_use_systemd_cgroup: true,
  etcd_deployment_type: 'kubeadm',
  etcd_kubeadm_enabled: true,
  dns_mode: 'coredns',
  resolvconf_mode: 'none',
  loadbalancer_apiserver_localhost: false,
  no_proxy_exclude_workers: false,
  deploy_netchecker: false,
  volume_cross_zone_attachment: false,
  // They steer Kubespray's own run.
  local_release_dir: '/tmp/releases',
  retry_stagger: 5,
  unsafe_show_logs: false,
  allow_unsupported_distribution_setup: false,
  credentials_dir: WORKED_OUT,
  kube_script_dir: WORKED_OUT,
  kube_token_dir: WORKED_OUT,
  kube_users_dir: WORKED_OUT,
  kubeadm_patches_dir: WORKED_OUT,
  kubeadm_certificate_key: WORKED_OUT,
  default_kubelet_config_dir: WORKED_OUT,
  dynamic_kubelet_configuration_dir: WORKED_OUT,
  // Details of a feature.
  kube_cert_group: 'kube-cert',
  kube_pods_subnet_ipv6: 'fd85:ee78:d8a6:8607::1:0000/112',
  kube_service_addresses_ipv6: 'fd85:ee78:d8a6:8607::1000/116',
  kube_network_node_prefix_ipv6: 120,
  kube_webhook_token_auth_url_skip_tls_verify: false,
  loadbalancer_apiserver_port: 6443,
  loadbalancer_apiserver_healthcheck_port: 8081,
  ndots: 2,
  skydns_server: WORKED_OUT,
  skydns_server_secondary: WORKED_OUT,
  coredns_k8s_external_zone: 'k8s_external.local',
  nodelocaldns_ip: '169.254.25.10',
  nodelocaldns_health_port: 9254,
  nodelocaldns_second_health_port: 9256,
  nodelocaldns_bind_metrics_host_ip: false,
  nodelocaldns_secondary_skew_seconds: 5,
  ntp_manage_config: false,
  ntp_servers: [0, 1, 2, 3].map((number) => `${number}.pool.ntp.org iburst`),
  docker_container_storage_setup: false,
  docker_dns_servers_strict: false,
  docker_daemon_graph: '/var/lib/docker',
  docker_log_opts: '--log-opt max-size=50m --log-opt max-file=5',
  docker_bin_dir: '/usr/bin',
  docker_rpm_keepcache: 1,
  krew_root_dir: '/usr/local/krew',
  metallb_speaker_enabled: WORKED_OUT,
  metallb_namespace: 'metallb-system',
  calico_cni_name: 'k8s-pod-network',
  calico_pool_blocksize: 26,
  cilium_l2announcements: false,
  macvlan_interface: 'eth1',
  enable_nat_default_gateway: true,
};
