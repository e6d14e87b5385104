import { VERSIONS } from './build/releases.js';
import type { Guest } from './guest.js';
import { REGISTRIES } from './registry.js';

export const args = (flags: Record<string, string>) => Object.entries(flags).map(([name, value]) => ({ name, value }));
// Memory is cheaper than an emulated garbage collector, and every signal is dear.
const extraEnvs = [
  { name: 'GOGC', value: '400' },
  { name: 'GODEBUG', value: 'asyncpreemptoff=1' },
];

/** Each component's share of the one processor. The API server comes first, since all the others wait for it. */
const SHARES = { etcd: '250m', 'kube-apiserver': '600m', 'kube-controller-manager': '80m', 'kube-scheduler': '20m' };

/** What a control plane needs to live inside an emulated guest, said with the variables that users have. */
export const emulatedControlPlane = {
  kubernetes_image_repository: REGISTRIES.main,
  kubeadm_timeout: 1200,
  node_ready_timeout: 900,
  containerd_health_timeout: 300,
  kubeadm_ignore_preflight_errors: ['NumCPU', 'CreateJob', 'ExternalEtcdVersion'],
  kubelet_extra_args: { 'housekeeping-interval': '60s' },
  kubeadm_cluster_configuration: {
    encryptionAlgorithm: 'ECDSA-P256',
    etcd: {
      local: {
        imageTag: `${VERSIONS.olderEtcd}-0`,
        extraArgs: args({ 'heartbeat-interval': '1000', 'election-timeout': '10000' }),
      },
    },
    apiServer: { extraEnvs, extraArgs: args({ 'enable-priority-and-fairness': 'false', 'watch-cache': 'false' }) },
    controllerManager: {
      extraEnvs,
      extraArgs: args({
        'leader-elect': 'false',
        'node-monitor-grace-period': '10m',
        'use-service-account-credentials': 'true',
        controllers: 'bootstrapsigner,tokencleaner,csrapproving,csrsigning,nodeipam,nodelifecycle,podgc,serviceaccount',
      }),
    },
    scheduler: { extraEnvs, extraArgs: args({ 'leader-elect': 'false' }) },
    dns: { disabled: true },
    proxy: { disabled: true },
  },
  kubeadm_kubelet_configuration: { runtimeRequestTimeout: '10m' },
  // No probes: they would end a component for being slow, and etcd 3.4 lacks the paths that they ask for.
  kubeadm_patches: Object.entries(SHARES).map(([name, cpu]) => ({
    target: name,
    patch: {
      spec: {
        containers: [
          { name, livenessProbe: null, readinessProbe: null, startupProbe: null, resources: { requests: { cpu } } },
        ],
      },
    },
  })),
};

/** Has the guest switch between programs less often: each switch empties QEMU's address caches. */
export async function calmScheduler(guest: Guest): Promise<void> {
  await guest.sh(`
    mount -t debugfs none /sys/kernel/debug
    cd /sys/kernel/debug/sched
    echo NO_WAKEUP_PREEMPTION >features
    echo 100000000 >latency_ns
    echo 25000000 >min_granularity_ns
    systemctl set-property --runtime system.slice CPUWeight=30`);
}
