// Whether etcd can do without a host for the length of a reboot.
import { type Script, sh } from '../../../transport/script.js';
import { splitEndpoint } from '../../addresses.js';
import { type Asker, ask, textOf } from '../../observe/answers.js';
import { type Cluster, hasExternalEtcd } from '../../observe/cluster.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { NODE_COLUMNS, nodesIn } from '../../observe/nodes.js';
import { askStackedEtcd, etcdClient } from '../../observe/stacked-etcd.js';
import type { Member } from '../../plan/model.js';
import { canSpare, type Voter } from '../../plan/quorum.js';
import { serversAsVoters, votersOf } from '../../plan/removal.js';

/** `name` is its node's name, or else its host's name or address. */
export type NamedVoter = Voter & { readonly name: string };

async function askExternalEtcd(host: Asker, cluster: Cluster, timeout: number): Promise<NamedVoter[]> {
  const external = valueAt(cluster.configuration, 'etcd', 'external');
  const endpoints = [valueAt(external, 'endpoints') ?? []].flat().map(String);
  const files = { 'certificate-authority': 'caFile', 'client-certificate': 'certFile', 'client-key': 'keyFile' };
  const login = Object.entries(files).flatMap(([flag, key]) =>
    textAt(external, key) ? `--${flag}=${textAt(external, key)}` : [],
  );
  const health = (url: string): Script =>
    sh`${cluster.kubectl.slice(0, 1)} --kubeconfig=/dev/null --cache-dir=/dev/null ${`--request-timeout=${timeout}s`} ${login} ${`--server=${url}`} get --raw=/health`;
  const answers = await ask(host, Object.fromEntries(endpoints.map((url) => [url, health(url)])));
  return endpoints.map((url) => ({
    name: splitEndpoint(url.replace(/^\w+:\/\//, '').replace(/\/.*/, '')).host,
    healthy: answers[url]?.rc === 0,
  }));
}

/** Asks a control-plane host. Empty where there is no etcd that tsplay knows how to reach. */
export async function askVoters(host: Asker, { cluster, distribution, declared }: Member): Promise<NamedVoter[]> {
  const timeout = declared.settings.kubernetes_api_timeout;
  if (distribution.steps === 'k3s') {
    const { nodes } = await ask(host, {
      nodes: sh`${cluster.kubectl} ${`--request-timeout=${timeout}s`} get nodes ${`--output=jsonpath=${NODE_COLUMNS}`}`,
    });
    return serversAsVoters(nodesIn(textOf(nodes, 'the nodes')));
  }
  if (hasExternalEtcd(cluster)) return askExternalEtcd(host, cluster, timeout);
  if (!cluster.hasStaticPods) return [];
  const members = await askStackedEtcd(host, etcdClient(cluster, timeout));
  return votersOf(members, cluster.nodes).filter(({ learner }) => !learner);
}

export function ownVoter(
  voters: readonly NamedVoter[],
  { host, membership, declared }: Member,
): NamedVoter | undefined {
  const names = [membership.name, membership.address, declared.host, host.machine.hostname];
  return voters.find(({ name }) => names.includes(name) || host.machine.addresses?.includes(name));
}

/** A host that runs an etcd under a name which cannot be matched is taken for a healthy member. */
export function quorumObjection(
  voters: readonly NamedVoter[],
  own: NamedVoter | undefined,
  runsEtcd: boolean,
): string | undefined {
  const leaving = own ?? (runsEtcd ? voters.find(({ healthy }) => healthy) : undefined);
  const down = voters.flatMap(({ name, healthy }) => (healthy ? [] : name));
  const isUnknown = !own && runsEtcd && voters.length > 0 && !leaving;
  return isUnknown || (leaving && !canSpare(voters, leaving))
    ? `etcd would have no quorum, since ${down.join(', ')} cannot serve`
    : undefined;
}
