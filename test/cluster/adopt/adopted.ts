// Recordings -> inventory files -> the real loader -> plan().
import { join } from 'node:path';
import { draftOf, type Visit } from '../../../src/cluster/adopt/draft.js';
import { filesOf, remarkText } from '../../../src/cluster/adopt/files.js';
import { writeFolder } from '../../../src/cluster/adopt/folder.js';
import { readNode } from '../../../src/cluster/adopt/node.js';
import { DISTRIBUTIONS, type DistributionName } from '../../../src/cluster/distributions.js';
import { readCluster } from '../../../src/cluster/observe/cluster.js';
import { TABLE } from '../../../src/cluster/settings/table.js';
import { readInputs } from '../../../src/inventory/inputs.js';
import type { Dialect } from '../../../src/template/template.js';
import { Resolver } from '../../../src/vars/resolver.js';
import { workspace } from '../../support/cli.js';
import { planFor } from '../situation.js';
import { cluster as clusterOf, type Listed, type Machine, machine } from './machines.js';

const NONE = { rc: 0, out: '', err: '' };

/** `recordings` are those of the cluster's nodes, in their order. */
export async function adoptRecorded(ofCluster, recordings, name: DistributionName = 'kubeadm', templating?: Dialect) {
  const distribution = DISTRIBUTIONS[name];
  const cluster = readCluster(ofCluster, distribution, 'node1');
  const source = { distribution, cluster, node: cluster.nodes[0], sshPort: 22 };
  const found = recordings.map((each) =>
    readNode(
      { ...each, answers: { etcHosts: NONE, settingFiles: NONE, service: NONE, ...each.answers } },
      distribution,
    ),
  );
  const visits: Visit[] = cluster.nodes.map((node, index) => ({
    node,
    login: { ansible_host: node.addresses[0] },
    found: found[index],
  }));
  const draft = draftOf(source, visits);
  const { files } = filesOf(draft, source, () => false);
  const folder = workspace();
  writeFolder(folder, files);
  const { inventory, loader, problems } = await readInputs({ inventory: [folder], templating });
  inventory.add('newcomer', ['kube_node']);
  const resolver = new Resolver({ inventory, loader });
  const varsOf = (host: string) => {
    const scope = resolver.scope(host);
    return Object.fromEntries(Object.keys(TABLE).flatMap((key) => (scope.has(key) ? [[key, scope.get(key)]] : [])));
  };
  const controlPlane = [...(inventory.groups().get('kube_control_plane') ?? [])];
  const firstPlan = draft.hosts.flatMap(({ name: host, groups, vars }) => {
    if (groups.includes('not_adopted')) return [];
    const index = cluster.nodes.findIndex((node) => node.name === (vars.node_name ?? host));
    const { name, addresses } = cluster.nodes[index];
    const identities = { [host]: { name, address: addresses[0] } };
    const plan = planFor({
      hosts: { [host]: found[index].host },
      cluster,
      vars: varsOf(host),
      controlPlane,
      workers: [...(inventory.groups().get('kube_node') ?? [])],
      identities,
    });
    const { needed, paths } = plan.changes();
    const { differences, refusals, warnings, steps } = plan;
    return [
      ...differences,
      ...refusals,
      ...warnings.cluster,
      ...warnings.node,
      ...paths,
      needed,
      steps.node.changes,
    ].filter(Boolean);
  });
  return {
    draft,
    inventory,
    varsOf,
    /** What a host that is added to kube_node gets. */
    newcomer: varsOf('newcomer'),
    /** Whatever the loader or the first plan has to say. */
    findings: [...problems.all, ...firstPlan],
    notes: draft.notes.map(remarkText),
    problems: draft.problems.map(remarkText),
    texts: Object.fromEntries(files.map(({ path, text }) => [path, text])),
    path: (file: string) => join(folder, file),
  };
}

export const adopt = (nodes: (Listed & Machine)[], answers?: Machine['answers'], templating?: Dialect) =>
  adoptRecorded(
    clusterOf(nodes, answers),
    nodes.map((node) => machine(node)),
    'kubeadm',
    templating,
  );
