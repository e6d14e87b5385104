// What a host holds that a reset would remove. It needs no API server.
import { dirname } from 'node:path';
import { sh } from '../../../transport/script.js';
import { type Distribution, otherDistributions } from '../../distributions.js';
import { ETCD_MANIFEST, HOST_PATHS } from '../../host-paths.js';
import { type Asker, ask, contents, contentsIn, existing, linesOf, parsed, Unreadable } from '../../observe/answers.js';
import { NOT_ROOT } from '../../observe/cluster.js';
import { credentialQuestions, readCredentials } from '../../observe/credentials.js';
import { mappingIn } from '../../observe/documents.js';
import { flagIn, hostPathOf } from '../backup/manifests.js';
import { RESTORE_PATHS } from '../backup/paths.js';
import { RESET_MARKER } from './upkeep.js';

/** The folders that only the manifests name. The marker keeps them, since a reset removes those first. */
export type Folders = { readonly cert_dir: string; readonly etcd_dir: string };

export interface Held {
  readonly caHash: string | null;
  readonly holdsSomething: boolean;
  /** The distribution of which it is a node, if that is not the declared one. */
  readonly other: string;
  readonly hasExternalEtcd: boolean;
  readonly folders: Folders;
}

const USUAL_FOLDER = '/etc/kubernetes/pki';

function foldersIn(marker: string): Folders {
  const { version, cert_dir, etcd_dir } = mappingIn(marker, RESET_MARKER);
  return parsed(RESET_MARKER, 'a marker of format 1', () =>
    version === 1 && typeof cert_dir === 'string' && typeof etcd_dir === 'string' ? { cert_dir, etcd_dir } : undefined,
  );
}

export async function surveyHost(host: Asker, distribution: Distribution): Promise<Held> {
  const { kubelet_kubeconfig, control_plane_state, steps } = distribution;
  const others = otherDistributions(distribution);
  const own = [kubelet_kubeconfig, control_plane_state, HOST_PATHS.join_marker, RESET_MARKER, RESTORE_PATHS.marker];
  const parked = (path: string): string => path.replace(/.*\//, `${RESTORE_PATHS.parked}/`);
  const manifests = steps === 'kubeadm' ? [ETCD_MANIFEST, control_plane_state] : [];
  const { ca, kubeletCert } = credentialQuestions(distribution);
  const answers = await ask(host, {
    user: sh`id -u`,
    files: existing([...own, ...others.map((each) => each.kubelet_kubeconfig)]),
    texts: contents(sh`${[RESET_MARKER, ...manifests, ...manifests.map(parked)]}`),
    // The CA's file may be anywhere on a cluster that another tool made.
    ca: sh`named=$(sed -n 's/^ *certificate-authority-data: *//p' ${kubelet_kubeconfig} 2>/dev/null)
if [ "$named" ]; then echo "$named" | base64 -d; else ${ca}; fi`,
    kubeletCert,
  });
  if (answers.user.out.trim() !== '0') throw new Unreadable("the host's state", NOT_ROOT);
  const files = linesOf(answers.files, 'the list of files');
  const texts = contentsIn(answers.texts, 'the manifests');
  const [etcd = {}, api = {}] = manifests.map((path) =>
    mappingIn(texts.get(path) ?? texts.get(parked(path)) ?? '', path),
  );
  const keys = dirname(flagIn(api, 'service-account-key-file'));
  const marker = texts.get(RESET_MARKER);
  const { caHash } = readCredentials(answers, distribution, true);
  return {
    caHash,
    holdsSomething: caHash !== null || own.some((path) => files.includes(path)),
    other: others.find((each) => files.includes(each.kubelet_kubeconfig))?.name ?? '',
    hasExternalEtcd: flagIn(api, 'etcd-servers') !== '' && !flagIn(etcd, 'data-dir'),
    folders:
      marker !== undefined && !flagIn(api, 'etcd-servers')
        ? foldersIn(marker)
        : {
            cert_dir: keys.startsWith('/etc/kubernetes/') ? keys : USUAL_FOLDER,
            etcd_dir: hostPathOf(etcd, 'data-dir'),
          },
  };
}
