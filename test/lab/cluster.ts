import { createReadStream, mkdirSync, readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { artifacts } from './build/artifacts.js';
import { authority } from './build/certificates.js';
import { guestFile } from './build/disk.js';
import { POD_SUBNET } from './control-plane.js';
import { addressOf } from './guest.js';
import { type GuestName, type Lab, REGISTRIES, type Snapshot, VERSIONS, waitFor } from './lab.js';
import { run } from './process.js';

const apiVersion = 'kubeadm.k8s.io/v1beta4';
const address = addressOf('node1');

export const kubeadmConfig = [
  {
    apiVersion,
    kind: 'InitConfiguration',
    // Deleted afterwards: it would hide a token that tsplay left behind.
    bootstrapTokens: [{ token: 'lablab.0000000000000000', ttl: '1h' }],
    nodeRegistration: { taints: [] },
    // The control plane runs outside the guest; see control-plane.ts.
    skipPhases: ['preflight', 'certs', 'kubeconfig', 'etcd', 'control-plane', 'wait-control-plane'],
    timeouts: { kubernetesAPICall: '5m' },
  },
  {
    apiVersion,
    kind: 'ClusterConfiguration',
    kubernetesVersion: `v${VERSIONS.kubernetes}`,
    controlPlaneEndpoint: `${address}:6443`,
    networking: { podSubnet: POD_SUBNET },
    proxy: { disabled: true },
    dns: { disabled: true },
    imageRepository: REGISTRIES.main,
    encryptionAlgorithm: 'ECDSA-P256',
    apiServer: { certSANs: ['127.0.0.1'] },
  },
];

export const cniConfig = {
  cniVersion: '0.4.0',
  name: 'lab',
  plugins: [{ type: 'bridge', isGateway: true, ipam: { type: 'host-local', subnet: '10.244.NODE.0/24' } }],
};

/** Sets up each node's network from a pod, as Flannel or Calico would. It has no routes between nodes. */
const podNetwork = {
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name: 'lab-network', namespace: 'kube-system' },
  spec: {
    selector: { matchLabels: { app: 'lab-network' } },
    template: {
      metadata: { labels: { app: 'lab-network' } },
      spec: {
        hostNetwork: true,
        automountServiceAccountToken: false,
        terminationGracePeriodSeconds: 0,
        tolerations: [{ operator: 'Exists' }],
        volumes: [{ name: 'cni', hostPath: { path: '/etc/cni/net.d', type: 'DirectoryOrCreate' } }],
        containers: [
          {
            name: 'install',
            image: `${REGISTRIES.main}/busybox:latest`,
            imagePullPolicy: 'IfNotPresent',
            command: ['sh', '-c', 'echo "${CONFIG/NODE/${IP##*.}}" >/cni/10-lab.conflist; exec sleep 2147483647'],
            env: [
              { name: 'CONFIG', value: JSON.stringify(cniConfig) },
              { name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } },
            ],
            volumeMounts: [{ name: 'cni', mountPath: '/cni' }],
          },
        ],
      },
    },
  },
};

export function serveFolder(folder: string, port: number): Server {
  return createServer((request, response) => {
    createReadStream(join(folder, decodeURIComponent(request.url ?? '')))
      .on('error', () => response.writeHead(404).end())
      .pipe(response);
  }).listen(port, '127.0.0.1');
}

/** Serves a folder to the guests on the third registry's port. Under emulation, plain HTTP is far faster than SSH. */
export const serveArtifacts = (lab: Lab, folder: string): Server => serveFolder(folder, lab.registries.third.localPort);

const bootstrap = readFileSync(guestFile('bootstrap.sh'), 'utf8');

/** Runs a script on node1 that sets it up without tsplay. The documents are in /root/kubeadm.yaml by then. */
export async function setUpByHand(
  lab: Lab,
  script: string,
  documents: object[],
  more: Record<string, string> = {},
): Promise<void> {
  const node = lab.guest('node1');
  await node.write('/root/registry-ca.crt', readFileSync(join(await authority('first'), 'ca.crt')));
  await node.write('/root/kubeadm.yaml', documents.map((document) => JSON.stringify(document)).join('\n---\n'));

  const files = serveArtifacts(lab, await artifacts());
  const settings = {
    NAME: node.name,
    ADDRESS: address,
    REGISTRY: REGISTRIES.main,
    ARTIFACTS: `http://${REGISTRIES.third}`,
    KUBERNETES: VERSIONS.kubernetes,
    CONTAINERD: VERSIONS.containerd,
    RUNC: VERSIONS.runc,
    CNI: VERSIONS.cniPlugins,
    ...more,
  };
  const assignments = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  await node.sh(assignments.join('') + script).finally(() => files.close());
}

/** Starts a control plane on this machine with node1's certificates, and has kubeadm do the rest. */
export async function initOutside(lab: Lab): Promise<void> {
  const node = lab.guest('node1');
  mkdirSync(lab.controlPlane.folder);
  const input = await node.sh('tar -c -C /etc/kubernetes . | base64');
  await run(['sh', '-c', 'base64 -d | tar -x --no-same-owner'], { cwd: lab.controlPlane.folder, input });
  await lab.controlPlane.start();
  await node.sh('kubeadm init --config /root/kubeadm.yaml --skip-token-print');

  await lab.kubectl(['--namespace=kube-system', 'delete', 'secret', 'bootstrap-token-lablab']);
  await lab.kubectl(['create', '--validate=false', '-f', '-'], { input: JSON.stringify(podNetwork) });
  await waitUntilReady(lab, 'node1');
}

/** A cluster that tsplay did not make: node1 alone, set up with kubeadm. It takes pods, and has no kube-proxy or DNS. */
export const existingCluster: Snapshot = {
  name: 'cluster',
  guests: ['node1'],
  recipe: [bootstrap, kubeadmConfig, podNetwork],
  async prepare(lab) {
    await setUpByHand(lab, bootstrap, kubeadmConfig);
    await initOutside(lab);
  },
};

/** Leaves `existingCluster` as kubeadm init leaves a cluster: with no pod network. */
export async function removePodNetwork(lab: Lab): Promise<void> {
  await lab.kubectl(['--namespace=kube-system', 'delete', 'daemonset', 'lab-network', '--cascade=foreground']);
  await lab.guest('node1').sh('rm /etc/cni/net.d/*; systemctl restart containerd kubelet');
  await lab.kubectl(['wait', 'node/node1', '--for=condition=Ready=false', '--timeout=5m']);
}

export async function waitUntilReady(lab: Lab, name: GuestName): Promise<void> {
  const ready = 'jsonpath={.status.conditions[?(@.type=="Ready")].status}';
  await waitFor(`${name} to be Ready`, async () => (await lab.kubectl(['get', 'node', name, '-o', ready])) === 'True', {
    every: 2,
  });
}

export async function nodeNames(lab: Lab): Promise<string[]> {
  return (await lab.kubectl(['get', 'nodes', '-o', 'jsonpath={.items[*].metadata.name}'])).split(' ');
}

export interface PodOptions {
  name: string;
  node: GuestName;
  /** Always pulled, so a pod that starts proves that the registry can be reached. */
  image?: string;
  command?: string[];
  /** The name of a RuntimeClass. */
  runtime?: string;
}

export interface Pod {
  metadata: { uid: string };
  status: {
    podIP?: string;
    containerStatuses?: {
      containerID?: string;
      restartCount: number;
      state: { running?: object; waiting?: { reason: string; message?: string } };
    }[];
  };
}

export async function createPod(lab: Lab, { name, node, image, command, runtime }: PodOptions): Promise<void> {
  const spec = {
    nodeName: node,
    runtimeClassName: runtime,
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: 0,
    containers: [{ name, image: image ?? `${REGISTRIES.main}/busybox:1`, imagePullPolicy: 'Always', command }],
  };
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
  // A new cluster refuses pods until its default service account exists.
  await waitFor(`pod ${name} to be accepted`, () => lab.kubectl(['create', '--validate=false', '-f', '-'], { input }));
}

export async function getPod(lab: Lab, name: string): Promise<Pod> {
  return JSON.parse(await lab.kubectl(['get', 'pod', name, '-o', 'json']));
}

/** Creates a pod, and waits until it runs. */
export async function runPod(lab: Lab, options: PodOptions): Promise<Pod> {
  await createPod(lab, options);
  const running = async (): Promise<Pod> => {
    const pod = await getPod(lab, options.name);
    if (!pod.status.containerStatuses?.[0]?.state.running) throw new Error(JSON.stringify(pod.status));
    return pod;
  };
  return waitFor(`pod ${options.name} to run`, running, { every: 2 });
}

/** Creates a pod whose image cannot be pulled, and returns the reason. The pod is deleted again. */
export async function failedPull(lab: Lab, options: PodOptions): Promise<string> {
  await createPod(lab, options);
  const outcome = async (): Promise<string | undefined> => {
    const state = (await getPod(lab, options.name)).status.containerStatuses?.[0]?.state;
    if (state?.running) return 'The pull worked';
    return /ImagePull/.test(state?.waiting?.reason ?? '') ? state?.waiting?.message : undefined;
  };
  const reason = await waitFor(`the pull of pod ${options.name}`, outcome, { every: 2 });
  await lab.kubectl(['delete', 'pod', options.name, '--wait=false']);
  return reason;
}
