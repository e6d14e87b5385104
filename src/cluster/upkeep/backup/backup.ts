// The cluster that an archive describes.
import type { Dict, Value } from '../../../document/value.js';
import { sha256 } from '../../digest.js';
import { DISTRIBUTIONS } from '../../distributions.js';
import { type Answer, parsed, Unreadable } from '../../observe/answers.js';
import { type Cluster, readCluster } from '../../observe/cluster.js';
import { mappingIn, textAt, valueAt } from '../../observe/documents.js';
import { flagsIn } from '../../observe/kubelet.js';
import { CONTROL_PLANE_LABEL } from '../../observe/nodes.js';
import type { Archive } from './archive.js';
import { imageIn } from './manifests.js';

export interface BackedNode {
  readonly name: string;
  readonly addresses: readonly string[];
  readonly isControlPlane: boolean;
}

/** What a control plane must have, to run on the backup's data as it is. Each but the image is a SHA-256, or empty. */
export interface Fit {
  readonly image: string;
  readonly serviceAccounts: string;
  readonly encryption: string;
}

export interface Backup extends Archive {
  /** As a host that joins would find it, but with no nodes. */
  readonly cluster: Cluster;
  readonly nodes: readonly BackedNode[];
  readonly fit: Fit;
  /** Where the API server saw its config for encryption. Empty if it had none. */
  readonly encryptionPath: string;
}

export const ENCRYPTION_FLAG = 'encryption-provider-config';

const SETTINGS = /^(kubeadm-config|kubelet-config|kube-proxy|tsplay-.*)$/;

export function backupIn(archive: Archive): Backup {
  const bytes = (name: string): Buffer => {
    const found = archive.files.get(name);
    if (!found) throw new Unreadable('the backup', `it lacks ${name}`);
    return found;
  };
  const text = (name: string): string => bytes(name).toString();
  const items = (name: string): Value[] =>
    parsed(`${name} in the backup`, 'a list', () => [...JSON.parse(text(name)).items]);
  const said = (out: string): Answer => ({ rc: 0, out, err: '' });
  const { admin_kubeconfig, control_plane_state } = DISTRIBUTIONS.kubeadm;
  const flags = flagsIn(text('cluster/kube-apiserver.flags').trimEnd().split('\n'));
  const settings = items('cluster/configmaps.json').filter((map) => SETTINGS.test(textAt(map, 'metadata', 'name')));
  const answers = {
    user: said('0'),
    files: said(`${admin_kubeconfig}\n${control_plane_state}`),
    program: said('kubectl'),
    kubeconfig: said(`${text('cluster/server')}certificate-authority-data: ${bytes('pki/ca.crt').toString('base64')}`),
    version: said(text('cluster/version.json')),
    settings: said(JSON.stringify({ items: settings })),
    nodes: said('List\nend'),
    sandbox: said(''),
    clusterInfo: said(textAt(items('cluster/public.json')[0], 'data', 'kubeconfig')),
    apiPort: said(flags['secure-port'] ?? ''),
    hosts: said(text('cluster/hosts')),
    registryNames: said(text('cluster/registries')),
    clock: said('1'),
  };
  const encryptionPath = flags[ENCRYPTION_FLAG] ?? '';
  const manifest = 'manifests/kube-apiserver.yaml';
  return {
    ...archive,
    cluster: readCluster({ answers, answeredAt: 1 }, DISTRIBUTIONS.kubeadm, 'the controller') as Cluster,
    nodes: items('cluster/nodes.json').map(nodeIn),
    fit: {
      image: imageIn(mappingIn(text(manifest), `${manifest} in the backup`)),
      serviceAccounts: sha256(bytes('pki/sa.key')),
      encryption: encryptionPath && sha256(bytes(`mounts/kube-apiserver${encryptionPath}`)),
    },
    encryptionPath,
  };
}

function nodeIn(node: Value): BackedNode {
  const addresses = [valueAt(node, 'status', 'addresses') ?? []].flat() as Dict[];
  return {
    name: textAt(node, 'metadata', 'name'),
    addresses: addresses.filter(({ type }) => type === 'InternalIP').map(({ address }) => String(address)),
    isControlPlane: valueAt(node, 'metadata', 'labels', CONTROL_PLANE_LABEL) !== undefined,
  };
}
