// Clusters that are laid out as others do it. No part of tsplay makes them, so they outlast its changes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { debian } from './build/debian.js';
import { guestFile } from './build/disk.js';
import { cniConfig, initOutside, kubeadmConfig, setUpByHand, waitUntilReady } from './cluster.js';
import { POD_SUBNET } from './control-plane.js';
import { calmScheduler, emulatedControlPlane } from './emulation.js';
import { addressOf, numberOf } from './guest.js';
import { type Guest, type GuestName, REGISTRIES, type Snapshot, VERSIONS } from './lab.js';

const script = (layout: string): string =>
  ['by-hand.sh', `layout-${layout}.sh`].map((name) => readFileSync(guestFile(name), 'utf8')).join('\n');

export const ENDPOINT_NAME = 'apiserver.cluster.test';
export const address6Of = (name: GuestName): string => `fd77::${10 + numberOf(name)}`;

const [init, cluster] = kubeadmConfig;
const packagedConfig = [
  { ...init },
  {
    ...cluster,
    controlPlaneEndpoint: `${ENDPOINT_NAME}:6443`,
    networking: { podSubnet: `${POD_SUBNET},fd00:244::/56`, serviceSubnet: '10.96.0.0/12,fd00:96::/112' },
  },
];

/** node1 by kubeadm's manual, with programs in /usr/bin. It is dual stack, and only its /etc/hosts knows the endpoint. */
export const packagedCluster: Snapshot = {
  name: 'packaged-cluster',
  guests: ['node1'],
  recipe: [script('packages'), packagedConfig],
  async prepare(lab) {
    const unit = '/lib/systemd/system/containerd.service';
    await lab.guest('node1').write(unit, readFileSync(join(await debian(), 'files', unit)));
    await setUpByHand(lab, script('packages'), packagedConfig, {
      ADDRESS6: address6Of('node1'),
      ENDPOINT: ENDPOINT_NAME,
    });
    await initOutside(lab);
  },
};

const apiVersion = 'kubeadm.k8s.io/v1beta4';
const { dns: _dns, proxy: _proxy, ...components } = emulatedControlPlane.kubeadm_cluster_configuration;
const kubesprayConfig = [
  {
    apiVersion,
    kind: 'InitConfiguration',
    bootstrapTokens: [{ ttl: '1s' }],
    localAPIEndpoint: { advertiseAddress: addressOf('node1') },
    nodeRegistration: { taints: [], ignorePreflightErrors: ['NumCPU'] },
    patches: { directory: '/etc/kubernetes/patches' },
    timeouts: { controlPlaneComponentHealthCheck: '20m', kubeletHealthCheck: '20m', kubernetesAPICall: '5m' },
  },
  {
    apiVersion,
    kind: 'ClusterConfiguration',
    ...components,
    apiServer: { ...components.apiServer, certSANs: ['localhost', '127.0.0.1'] },
    kubernetesVersion: `v${VERSIONS.olderKubernetes}`,
    controlPlaneEndpoint: 'localhost:6443',
    certificatesDir: '/etc/kubernetes/ssl',
    imageRepository: REGISTRIES.main,
    dns: { imageTag: `v${VERSIONS.coredns}` },
    networking: { podSubnet: POD_SUBNET },
  },
  { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration', runtimeRequestTimeout: '10m' },
];

const labels = { 'k8s-app': 'kube-dns' };
const metadata = {
  name: 'coredns',
  namespace: 'kube-system',
  labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' },
};
const containers = [{ name: 'coredns', image: `${REGISTRIES.main}/coredns:v${VERSIONS.coredns}`, args: ['-quiet'] }];
const ownDns = [
  { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { Corefile: '.:53 {\n  whoami\n}\n' } },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  },
];

/** Stands in for the pod of a network plugin, which a control plane with so few controllers would never start. */
export function givePodNetwork(guest: Guest): Promise<void> {
  const config = JSON.stringify(cniConfig).replace('NODE', String(numberOf(guest.name)));
  return guest.write('/etc/cni/net.d/10-lab.conflist', config);
}

/** node1 with Kubespray's layout, on the older Kubernetes. Its CoreDNS and kube-proxy are objects with no pods. */
export const kubesprayCluster: Snapshot = {
  name: 'kubespray-cluster',
  guests: ['node1'],
  recipe: [script('kubespray'), kubesprayConfig, emulatedControlPlane.kubeadm_patches, ownDns],
  async prepare(lab) {
    const node = lab.guest('node1');
    await calmScheduler(node);
    await givePodNetwork(node);
    for (const { target, patch } of emulatedControlPlane.kubeadm_patches)
      await node.write(`/etc/kubernetes/patches/${target}1+strategic.yaml`, JSON.stringify(patch));
    await setUpByHand(lab, script('kubespray'), kubesprayConfig, { KUBERNETES: VERSIONS.olderKubernetes });
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: ownDns });
    await lab.kubectl(['apply', '--validate=false', '-f', '-'], { input });
    const proxy = await lab.kubectl(['get', 'configmap', 'kube-proxy', '--namespace=kube-system', '--output=json']);
    await lab.kubectl(['replace', '--validate=false', '-f', '-'], {
      input: proxy.replace('//localhost:', '//127.0.0.1:'),
    });
    await waitUntilReady(lab, 'node1');
  },
};

/** Gives the scheduler a flag that every version has, and one that none has. */
export const EDIT_SCHEDULER = `cd /etc/kubernetes
  sed 's/^    - kube-scheduler$/&\\n    - --profiling=false\\n    - --no-such-flag/' manifests/kube-scheduler.yaml >edited
  mv edited manifests/kube-scheduler.yaml`;
