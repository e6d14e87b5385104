import { type Dict, isDict, type Value } from '../../document/value.js';
import { defineModule, TaskFailure } from '../../modules/module.js';
import { valueLayer } from '../../vars/resolve.js';
import { DISTRIBUTIONS, type Distribution } from '../distributions.js';
import { HOST_PATHS } from '../host-paths.js';
import { lastLine, Unreadable } from '../observe/answers.js';
import { askCluster, type Cluster, laidOutAs, readCluster } from '../observe/cluster.js';
import { textAt } from '../observe/documents.js';
import { checking } from '../settings/check.js';
import { askSettings } from '../settings/groups.js';
import { readSettings } from '../settings/read.js';
import { bulleted, type Findings, findingsOf } from './findings.js';

export const clusterAsk = defineModule({
  name: 'cluster_ask',
  description:
    'Asks a control-plane host about its cluster. `found` says whether it described one, and `cause` why it could not.',
  example: 'cluster_ask: { host: control1 }\ndelegate_to: control1',
  args: { host: { type: 'str', required: true, description: 'The host that the task is delegated to.' } },
  control: true,
  volatile: true,
  checkVariables: checking(askSettings),
  async plan({ host }, context) {
    const settings = readSettings(askSettings, context.scope);
    const distribution = DISTRIBUTIONS[settings.kubernetes_distribution];
    const { answers } = findingsOf(context);
    answers.delete(host);
    try {
      const cluster = readCluster(
        await askCluster(context, distribution, settings.kubernetes_api_timeout),
        distribution,
        host,
      );
      answers.set(host, cluster);
      return { result: { found: cluster !== null, answered: true } };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      return { result: { found: false, answered: false, cause: error.message } };
    }
  },
});

/** What a loop of `cluster_ask` found. If that is not a cluster, `unknown` has each host's reason, unless all hold none. */
export function outcomeOf(
  results: readonly Value[],
  { answers }: Findings,
): { cluster: Cluster | null; hosts: string[]; unknown: string[] } {
  const asked = results.filter(isDict).map((result) => ({ result, host: String(result.item) }));
  const cluster = asked.flatMap(({ result, host }) => (result.found && answers.get(host)) || [])[0] ?? null;
  const why = (result: Dict): string =>
    result.answered ? 'it holds no cluster' : lastLine(String(result.cause ?? result.msg ?? 'no answer'));
  const isUnknown = !cluster && asked.some(({ result }) => !result.answered);
  return {
    cluster,
    hosts: asked.map(({ host }) => host),
    unknown: isUnknown ? asked.map(({ result, host }) => `${host}: ${why(result)}`) : [],
  };
}

export const clusterStatus = defineModule({
  name: 'cluster_status',
  description: 'Takes in what `cluster_ask` found, and sets the facts about the cluster. It fails if that is unknown.',
  example: 'cluster_status: { results: "{{ cluster_answers.results }}" }',
  args: {
    results: { type: 'list', required: true, description: 'The results of a loop of `cluster_ask` over the hosts.' },
  },
  control: true,
  setsVariables: 'unknown',
  plan({ results }, context) {
    const settings = readSettings(askSettings, context.scope);
    const findings = findingsOf(context);
    const { cluster, hosts, unknown } = outcomeOf(results, findings);
    // Unknown is not empty: going on would treat live nodes as new ones.
    if (unknown.length > 0) {
      const heading =
        'The status of the cluster is unknown, so nothing was changed. No control-plane host could answer:';
      throw new TaskFailure(`${bulleted(heading, unknown)}\nBring the API server back, then run this again.`);
    }
    if (!cluster && settings.cluster_must_exist)
      throw new TaskFailure(
        `There is no cluster on ${hosts.join(', ')}. Create one with playbooks/create-cluster.yaml.`,
      );
    const distribution = laidOutAs(DISTRIBUTIONS[settings.kubernetes_distribution], cluster);
    findings.status = { cluster, distribution };
    context.controller.setVars('set_fact', valueLayer('cluster_status', clusterFacts(cluster, distribution)));
    return {
      result: {
        msg: cluster ? `${cluster.delegate} holds a cluster of ${cluster.version}` : 'there is no cluster yet',
      },
    };
  },
});

export function clusterFacts(cluster: Cluster | null, distribution: Distribution): Dict {
  return {
    cluster_exists: cluster !== null,
    cluster_version: cluster?.version ?? '',
    cluster_endpoint: cluster?.endpoint ?? '',
    cluster_nodes: [...(cluster?.nodes ?? [])],
    cluster_delegate: cluster?.delegate ?? '',
    cluster_kubectl: cluster?.kubectl ?? [],
    cluster_ca_hash: cluster?.caHash ?? '',
    cluster_image_repository: textAt(cluster?.configuration, 'imageRepository'),
    cluster_pod_network: cluster?.podNetwork ?? '',
    cluster_distribution: distribution,
    node_paths: HOST_PATHS,
  };
}
