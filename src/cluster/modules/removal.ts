import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { unlessUndefined } from '../../template/source.js';
import { valueLayer } from '../../vars/resolve.js';
import { ask } from '../observe/answers.js';
import { type Cluster, hasExternalEtcd } from '../observe/cluster.js';
import { credentialQuestions, readCredentials } from '../observe/credentials.js';
import { valueAt } from '../observe/documents.js';
import { askStackedEtcd, etcdClient, LOCAL_ETCD } from '../observe/stacked-etcd.js';
import {
  type EtcdVoter,
  followersOf,
  planRemoval,
  removalTargets,
  serversAsVoters,
  strayTargets,
  type Target,
  touchesEtcd,
  unknownNames,
  votersOf,
} from '../plan/removal.js';
import { checking } from '../settings/check.js';
import { removalSettings } from '../settings/groups.js';
import { hostsIn } from '../settings/kubernetes.js';
import { readSettings } from '../settings/read.js';
import { recordedVip } from '../upkeep/endpoint/address.js';
import { bulleted, findingsOf, NOT_OBSERVED, statusOf } from './findings.js';

export const removalBegin = defineModule({
  name: 'removal_begin',
  description: 'Checks the settings of a removal, and has the control-plane hosts that stay asked first.',
  example: 'removal_begin:',
  args: {},
  control: true,
  setsVariables: 'unknown',
  checkVariables: checking(removalSettings),
  plan(_, { scope, controller }) {
    const { remove_nodes } = readSettings(removalSettings, scope);
    const leaves = (host: string): number =>
      Number(remove_nodes.some((name) => name.toLowerCase() === host.toLowerCase()));
    const cluster_hosts_to_ask = hostsIn(scope, 'kube_control_plane').toSorted((a, b) => leaves(a) - leaves(b));
    controller.setVars('set_fact', valueLayer('removal_begin', { cluster_hosts_to_ask }));
    return { result: {} };
  },
});

/** No host has been asked who it is, so they are matched by what the inventory says. */
function targetsOf(context: Context): { cluster: Cluster; targets: Target[]; hosts: { host: string; name: string }[] } {
  const { scope } = context;
  const { cluster } = statusOf(context);
  if (!cluster) throw new TaskFailure(NOT_OBSERVED);
  const hosts = [scope.get('ansible_play_hosts_all')].flat().map((each) => {
    const host = String(each);
    const first = (...names: string[]): string =>
      String(
        names.map((name) => unlessUndefined(() => valueAt(scope.get('hostvars'), host, name))).find(Boolean) ?? host,
      );
    return { host, name: first('node_name').toLowerCase(), address: first('node_ip', 'ip', 'ansible_host') };
  });
  return {
    cluster,
    hosts,
    targets: removalTargets(readSettings(removalSettings, scope).remove_nodes, hosts, cluster.nodes),
  };
}

export const removalHosts = defineModule({
  name: 'removal_hosts',
  description: 'Returns as `hosts` the inventory names of the nodes that are to be removed and reset.',
  example: 'removal_hosts:',
  args: {},
  control: true,
  plan(_, context) {
    const { remove_skip_reset } = readSettings(removalSettings, context.scope);
    return { result: { hosts: remove_skip_reset ? [] : targetsOf(context).targets.flatMap(({ host }) => host || []) } };
  },
});

export const removalContact = defineModule({
  name: 'removal_contact',
  description: 'Reads whose node a host is.',
  example: 'removal_contact: { host: node3 }\ndelegate_to: node3',
  args: { host: { type: 'str', required: true, description: 'The host that the task is delegated to.' } },
  control: true,
  async plan({ host }, context) {
    const { distribution } = statusOf(context);
    const { credentials } = findingsOf(context);
    credentials.delete(host);
    credentials.set(host, readCredentials(await ask(context, credentialQuestions(distribution)), distribution, false));
    return { result: {} };
  },
});

export const removalPlan = defineModule({
  name: 'removal_plan',
  description:
    'Returns as `nodes` the steps for each node to remove and as `followers` the hosts whose endpoint lists one, or fails with every reason not to. Delegate it to `cluster_delegate`.',
  example: 'removal_plan:\ndelegate_to: "{{ cluster_delegate }}"',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const settings = readSettings(removalSettings, context.scope);
    const { cluster, hosts, targets: nodes } = targetsOf(context);
    const isKubeadm = statusOf(context).distribution.steps === 'kubeadm';
    const unknown = unknownNames(settings.remove_nodes, nodes);
    const client = etcdClient(cluster, settings.kubernetes_api_timeout);
    let voters: EtcdVoter[] = [];
    if (touchesEtcd(cluster, nodes) || (unknown.length > 0 && cluster.hasStaticPods && !hasExternalEtcd(cluster))) {
      voters = isKubeadm
        ? votersOf(await askStackedEtcd(context, client), cluster.nodes)
        : serversAsVoters(cluster.nodes);
    }
    const targets = [...nodes, ...strayTargets(unknown, hosts, voters, cluster.nodes)];
    const reached = findingsOf(context).credentials;
    const { refusals, removals } = planRemoval({
      names: settings.remove_nodes,
      cluster,
      targets,
      voters,
      reached,
      skipReset: settings.remove_skip_reset,
    });
    if (refusals.length > 0) throw new TaskFailure(bulleted('Nothing was changed:', refusals));
    const followers = followersOf(cluster, targets, {
      all: isKubeadm ? hosts.map(({ host }) => host) : [],
      controlPlane: hostsIn(context.scope, 'kube_control_plane'),
      hasVip: Boolean(recordedVip(cluster.applied) || context.scope.get('control_plane_vip')),
    });
    return { result: { nodes: removals, followers, etcd_client: [...client, LOCAL_ETCD] } };
  },
});
