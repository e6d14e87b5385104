// What a host holds of a cluster, read with no API server.
import type { Dict } from '../../../document/value.js';
import { type Script, sh } from '../../../transport/script.js';
import { HOST_PATHS, MANIFESTS } from '../../host-paths.js';
import { type Answers, type Asker, ask, contents, contentsIn, existing, linesOf } from '../../observe/answers.js';
import { certificatesDir } from '../../observe/cluster.js';
import { mappingIn, textAt } from '../../observe/documents.js';
import type { Host } from '../../observe/host.js';
import { COMPONENTS, type Component } from '../../observe/running.js';
import { type Backup, ENCRYPTION_FLAG, type Fit } from './backup.js';
import { flagIn, hostPathOf, imageIn } from './manifests.js';
import { RESTORE_PATHS } from './paths.js';

export interface Holding {
  readonly host: string;
  /** What the inventory calls its node. */
  readonly name: string;
  readonly address: string;
  readonly isControlPlane: boolean;
  readonly caHash: string | null;
  /** The node that its kubelet signs in as. Null unless it has finished a join. */
  readonly node: string | null;
  /** Empty if the host has none. */
  readonly kubeletVersion: string;
  /** Whether it has anything of a cluster, be it from a join or a restore that was cut off. */
  readonly holdsSomething: boolean;
  readonly hasManifests: boolean;
  readonly dataDir: string;
  readonly hasData: boolean;
  /** Null unless it has a whole control plane, running or not. */
  readonly plane: { readonly member: string; readonly peerUrl: string; readonly fit: Fit } | null;
}

/** They join the host's usual probe. */
export const SURVEY_QUESTIONS: Readonly<Record<'restoreManifests' | 'restoreKubelet', Script>> = {
  restoreManifests: contents(
    sh`${[RESTORE_PATHS.parked, MANIFESTS].flatMap((folder) => COMPONENTS.map((name) => `${folder}/${name}.yaml`))}`,
  ),
  restoreKubelet: sh`kubelet --version`,
};

export const dataDirOf = ({ cluster }: Backup): string =>
  textAt(cluster.configuration, 'etcd', 'local', 'dataDir').replace(/\/+$/, '') || '/var/lib/etcd';

function manifestsIn({ restoreManifests }: Answers<keyof typeof SURVEY_QUESTIONS>): Map<Component, Dict> {
  const texts = [...contentsIn(restoreManifests, 'the manifests')];
  return new Map(
    COMPONENTS.flatMap((name) =>
      texts
        .filter(([path]) => path.endsWith(`/${name}.yaml`))
        .map(([path, text]) => [name, mappingIn(text, path)] as const),
    ),
  );
}

export async function survey(
  asker: Asker,
  host: Host,
  identity: Pick<Holding, 'host' | 'name' | 'address' | 'isControlPlane'>,
  backup: Backup,
): Promise<Holding> {
  const answers = host.upkeep as Answers<keyof typeof SURVEY_QUESTIONS>;
  const manifests = manifestsIn(answers);
  const [etcd = {}, api = {}] = [manifests.get('etcd'), manifests.get('kube-apiserver')];
  const dataDir = hostPathOf(etcd, 'data-dir') || dataDirOf(backup);
  const encryption = hostPathOf(api, ENCRYPTION_FLAG);
  const sum = (path: string): Script => (path ? sh`sha256sum <${path}` : sh`:`);
  const more = await ask(asker, {
    files: existing([`${dataDir}/member`, RESTORE_PATHS.marker, '/etc/kubernetes/admin.conf']),
    serviceAccounts: sum(`${certificatesDir(backup.cluster)}/sa.key`),
    encryption: sum(encryption),
  });
  const files = linesOf(more.files, 'the list of files');
  const hasJoined = host.files.has('/etc/kubernetes/kubelet.conf') && !host.files.has(HOST_PATHS.join_marker);
  const isWhole =
    hasJoined &&
    manifests.size === COMPONENTS.length &&
    files.includes('/etc/kubernetes/admin.conf') &&
    !flagIn(etcd, 'wal-dir');
  return {
    ...identity,
    caHash: host.caHash,
    node: hasJoined ? (host.signsInAs ?? identity.name) : null,
    kubeletVersion: /v(\d+\.\d+\.\d+)/.exec(answers.restoreKubelet.out)?.[1] ?? '',
    holdsSomething:
      host.caHash !== null ||
      manifests.size > 0 ||
      files.includes(RESTORE_PATHS.marker) ||
      [HOST_PATHS.join_marker, '/etc/kubernetes/kubelet.conf'].some((path) => host.files.has(path)),
    hasManifests: manifests.size > 0,
    dataDir,
    hasData: files.includes(`${dataDir}/member`),
    plane: isWhole
      ? {
          member: flagIn(etcd, 'name'),
          peerUrl: flagIn(etcd, 'initial-advertise-peer-urls'),
          fit: {
            image: imageIn(api),
            serviceAccounts: more.serviceAccounts.out.slice(0, 64),
            encryption: encryption && (more.encryption.out.slice(0, 64) || 'missing'),
          },
        }
      : null,
  };
}
