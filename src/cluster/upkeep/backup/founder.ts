// The files with which "kubeadm init" makes a control plane around a backup.
import { posix } from 'node:path';
import type { Dict } from '../../../document/value.js';
import { type Cluster, certificatesDir } from '../../observe/cluster.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { merged } from '../../plan/merge.js';
import type { Observed } from '../../plan/model.js';
import { keyed, unkeyed } from '../../reconfigure/keyed.js';
import { type Backup, ENCRYPTION_FLAG } from './backup.js';
import { throughMounts } from './manifests.js';
import { RESTORE_PATHS } from './paths.js';
import { dataDirOf } from './survey.js';

export type FounderFiles = {
  readonly folders: string[];
  readonly files: { src: string; dest: string; mode: string }[];
  readonly configuration: string;
  /** kubeadm's name for its check that etcd's folder is empty. */
  readonly preflight_check: string;
};

const SECTIONS = {
  apiServer: 'kube-apiserver',
  controllerManager: 'kube-controller-manager',
  scheduler: 'kube-scheduler',
};

/** Keyed. Encryption that was turned on by an edit of the manifest is not in kubeadm's ConfigMap, and the data needs it. */
function configurationOf({ cluster, encryptionPath: path }: Backup): Dict {
  const known = merged(keyed(cluster.configuration), { kubernetesVersion: `v${cluster.version}` });
  if (textAt(known, 'apiServer', 'extraArgs', ENCRYPTION_FLAG) === path || path === '') return known;
  const volume = { hostPath: path, mountPath: path, pathType: 'File', readOnly: true };
  return merged(known, { apiServer: { extraArgs: { [ENCRYPTION_FLAG]: path }, extraVolumes: { encryption: volume } } });
}

/**
 * The first host is planned for as one that joins, but needs no endpoint that it could share with others. The old
 * control plane is gone, so neither its relay nor its keepalived may wait for that.
 */
export function forFounder(cluster: Cluster): Cluster {
  const configuration = { controlPlaneEndpoint: cluster.endpoint, ...cluster.configuration };
  const nodes = cluster.nodes.filter(({ control_plane }) => !control_plane);
  return { ...cluster, configuration, nodes, servers: { ...cluster.servers, join: '' } };
}

/** Who is Ready, and who may hold the virtual address, is known only after the restore, where add-node.yaml checks it. */
export function forJoiner(observed: Observed, cluster: Cluster): Observed {
  const nodes = cluster.nodes.map((node) => ({ ...node, ready: false }));
  const upkeep = { ...observed.host.upkeep, vipNeighbour: { rc: 0, out: '', err: '' } };
  return { ...observed, cluster: { ...cluster, nodes }, host: { ...observed.host, upkeep } };
}

/** `init` is the InitConfiguration that the host would have for a new cluster. */
export function founderFiles(backup: Backup, init: Dict): FounderFiles {
  const { cluster } = backup;
  const configuration = configurationOf(backup);
  const keys = [...backup.files.keys()]
    .filter((name) => name.startsWith('pki/'))
    .map((name) => [posix.join(certificatesDir(cluster), name.slice('pki/'.length)), name] as const);
  const named = Object.entries(SECTIONS).flatMap(([section, component]) => {
    const valuesOf = (key: string): Dict[] => Object.values(valueAt(configuration, section, key) ?? {});
    const mounts = valuesOf('extraVolumes').map((each) => ({
      mountPath: textAt(each, 'mountPath'),
      hostPath: textAt(each, 'hostPath'),
    }));
    return valuesOf('extraArgs')
      .flat()
      .map(String)
      .map((path) => [throughMounts(path, mounts) ?? path, `mounts/${component}${path}`] as const)
      .filter(([, name]) => backup.files.has(name));
  });
  const files = [...new Map([...named, ...keys])].map(([dest, name]) => ({
    src: `${RESTORE_PATHS.work}/${name}`,
    dest,
    mode: /\.(crt|pub)$/.test(dest) ? '0644' : '0600',
  }));
  const documents = [
    merged(init, { localAPIEndpoint: { bindPort: cluster.apiPort } }),
    unkeyed(configuration),
    cluster.kubelet,
  ];
  return {
    folders: [...new Set(files.map(({ dest }) => posix.dirname(dest)))],
    files,
    configuration: documents.map((each) => `---\n${JSON.stringify(each, undefined, 2)}\n`).join(''),
    preflight_check: `DirAvailable-${dataDirOf(backup).replaceAll('/', '-')}`,
  };
}
