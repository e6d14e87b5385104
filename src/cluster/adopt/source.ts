// The one question to the cluster, asked of a host whose distribution is not known yet.
import { TaskFailure } from '../../modules/module.js';
import { sh } from '../../transport/script.js';
import { isAddress } from '../addresses.js';
import { DISTRIBUTIONS, type Distribution } from '../distributions.js';
import { type Answers, type Asker, ask, Unreadable } from '../observe/answers.js';
import { askCluster, type Cluster, type ClusterAnswers, laidOutAs, NOT_ROOT, readCluster } from '../observe/cluster.js';
import { type CredentialQuestion, credentialQuestions, readCredentials } from '../observe/credentials.js';
import type { NodeRecord } from '../observe/nodes.js';
import { matchNode } from '../plan/membership.js';

/** A cluster, and the host that described it. */
export interface Source {
  readonly distribution: Distribution;
  readonly cluster: Cluster;
  readonly node: NodeRecord;
  /** The port that its sshd listens on, which is not the one that was dialled if that is forwarded. */
  readonly sshPort: number | null;
}

export interface SourceAnswers {
  readonly own: Answers<'name' | 'connection'>;
  readonly each: readonly {
    readonly distribution: Distribution;
    readonly cluster: ClusterAnswers;
    readonly credentials: Answers<CredentialQuestion>;
  }[];
}

/** One round trip. The questions for a distribution that the host does not have end at its missing kubeconfig. */
export async function askSource(host: Asker, timeout: number): Promise<SourceAnswers> {
  const asking = ask(host, {
    name: sh`uname -n`,
    // sudo drops the variable, but a process above it still has it.
    connection: sh`above=$$
until [ "\${above:-0}" -le 1 ] || tr '\0' '\n' <"/proc/$above/environ" | grep '^SSH_CONNECTION='; do
  above=$(sed -n 's/^PPid:[[:space:]]*//p' "/proc/$above/status")
done`,
  });
  const each = Object.values(DISTRIBUTIONS).map(async (distribution) => {
    const [cluster, credentials] = await Promise.all([
      askCluster(host, distribution, timeout),
      ask(host, credentialQuestions(distribution)),
    ]);
    return { distribution, cluster, credentials };
  });
  const [own, ...rest] = await Promise.all([asking, ...each]);
  return { own, each: rest };
}

const NODE_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

export function readSource({ own, each }: SourceAnswers, host: string): Source {
  if (each.some(({ cluster }) => cluster.answers.user.out.trim() !== '0'))
    throw new Unreadable('the cluster', NOT_ROOT);
  const having = (path: (distribution: Distribution) => string) =>
    each.find(({ distribution, cluster }) => cluster.answers.files.out.split('\n').includes(path(distribution)));
  const found = having(({ control_plane_state }) => control_plane_state) ?? having((one) => one.admin_kubeconfig);
  const cluster = found && readCluster(found.cluster, found.distribution, host);
  if (!found || !cluster) {
    const isWorker = !found && each.some(({ credentials }) => credentials.kubeletCert.out !== '');
    throw new TaskFailure(
      `${host} ${isWorker ? 'is a worker' : 'holds no running control plane of kubeadm, k3s or k8e'}. Name a control-plane host of the cluster.`,
    );
  }
  if (cluster.nodes.some(({ name, addresses }) => !NODE_NAME.test(name) || !addresses.every(isAddress)))
    throw new Unreadable('the nodes', 'one has a name or an address that Kubernetes does not allow');
  const { distribution, credentials } = found;
  const [, , address = '', port] = own.connection.out.trim().split(' ');
  const { signsInAs } = readCredentials(credentials, distribution, false);
  const node = matchNode(cluster.nodes, { signsInAs, name: own.name.out.trim().toLowerCase(), address });
  if (!node)
    throw new TaskFailure(`${host} holds a control plane, but is not one of its nodes. Name a host that is both.`);
  return {
    distribution: laidOutAs(distribution, cluster),
    cluster,
    node,
    sshPort: /^\d{1,5}$/.test(port ?? '') ? Number(port) : null,
  };
}
