// Asking a host about its certificates by themselves, where there is no plan for it.
import { unlessFaulty } from '../../../document/diagnostic.js';
import type { Scope } from '../../../template/template.js';
import { sh } from '../../../transport/script.js';
import type { Distribution } from '../../distributions.js';
import { etcdSettings } from '../../etcd/settings.js';
import { type Answer, type Asker, ask, existing, parsed, Unreadable } from '../../observe/answers.js';
import { type Cluster, certificatesDir, hasExternalEtcd, NOT_ROOT } from '../../observe/cluster.js';
import { COMPONENTS, type Component, manifestOf, PROCESSES, readRunning } from '../../observe/running.js';
import { nodeSettings } from '../../settings/groups.js';
import { readSome } from '../../settings/read.js';
import { type Held, heldQuestions, type Layout, readHeld } from './held.js';

function etcdClientIn(scope: Scope): string {
  const { etcd_external } = readSome(nodeSettings, ['etcd_external'], scope);
  return etcd_external ? `${readSome(etcdSettings, ['etcd_client_dir'], scope).etcd_client_dir}/client.crt` : '';
}

export function layoutOf(scope: Scope, cluster: Cluster | null): Layout {
  return {
    folder: cluster ? certificatesDir(cluster) : '',
    apiPort: cluster?.apiPort ?? 6443,
    etcdClient: ((!cluster || hasExternalEtcd(cluster)) && unlessFaulty(() => etcdClientIn(scope))) || '',
  };
}

export const clockIn = ({ out }: Answer): number =>
  parsed("the host's clock", 'a number', () => Number(out) || undefined);

/** `manifests` are the static pods that the host is meant to run. */
export async function askHeld(
  host: Asker,
  distribution: Distribution,
  layout: Layout,
): Promise<{ held: Held; manifests: Component[] }> {
  const answers = await ask(host, {
    user: sh`id -u`,
    manifests: existing(COMPONENTS.map(manifestOf)),
    components: PROCESSES,
    clock: sh`date +%s`,
    ...heldQuestions(distribution, layout),
  });
  if (answers.user.out.trim() !== '0') throw new Unreadable('the certificates', NOT_ROOT);
  const { processes, manifests } = readRunning(answers);
  const held = readHeld(answers, processes, clockIn(answers.clock));
  if (!held) throw new Unreadable('the certificates', 'the host did not list them');
  return { held, manifests: [...manifests] };
}
