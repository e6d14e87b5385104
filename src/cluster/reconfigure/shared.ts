// The cluster's own copies of the configuration, from which kubeadm sets up a node that joins or is upgraded.
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import type { Dict } from '../../document/value.js';
import type { Applied, Entry, Leaf } from '../observe/applied.js';
import type { Cluster } from '../observe/cluster.js';
import type { Difference, Situation } from '../plan/model.js';
import { clusterLeaves, kubeletLeaves, proxyLeaves } from './declared.js';
import { keyed, unkeyed } from './keyed.js';
import { readConfig } from './kubelet.js';
import { at, idOf, withValues } from './tree.js';
import { agrees, entriesAfter, wishesOf } from './wishes.js';

export interface Planned {
  readonly situation: Situation;
  readonly differences: readonly Difference[];
}

export interface SharedMap {
  readonly area: 'cluster' | 'kubelet' | 'proxy';
  readonly name: string;
  readonly key: string;
  readonly text: string;
  readonly entries: Entry[];
  readonly differences: Difference[];
}

const MAPS = {
  cluster: { name: 'kubeadm-config', key: 'ClusterConfiguration' },
  kubelet: { name: 'kubelet-config', key: 'kubelet' },
  proxy: { name: 'kube-proxy', key: 'config.conf' },
};

/** What every one of the hosts declares alike. */
function agreed(lists: readonly (readonly Leaf[])[]): Leaf[] {
  const [first = [], ...others] = lists;
  const values = others.map((list) => new Map(list.map((leaf) => [idOf(leaf), leaf.value])));
  return first.filter((leaf) => values.every((each) => isDeepStrictEqual(each.get(idOf(leaf)), leaf.value)));
}

function mapOf(area: SharedMap['area'], config: Dict, declared: readonly Leaf[], applied: Applied): SharedMap {
  const [read, entries] = [readConfig(config), applied[area] ?? []];
  const wishes = wishesOf(declared, entries, read).filter(({ path, value }) => !agrees(path, value, read(path)));
  const next = withValues(config, wishes);
  return {
    area,
    ...MAPS[area],
    text: stringify(JSON.parse(JSON.stringify(area === 'cluster' ? unkeyed(next) : next)), {
      version: '1.1',
      lineWidth: 0,
    }),
    entries: entriesAfter(declared, entries, read),
    differences: wishes.map(({ setting, path, value }) => ({
      setting,
      key: path.join('.'),
      of: 'cluster',
      declared: value,
      running: at(config, path),
    })),
  };
}

/** Whether the run has every one of those nodes. If not, a change would reach nodes that it leaves out. */
export function covers(hosts: readonly Planned[], { nodes }: Cluster, which: 'control_plane' | 'all'): boolean {
  const inRun = new Set(hosts.map(({ situation }) => situation.membership.name));
  return nodes.every(({ name, control_plane }) => inRun.has(name) || (which === 'control_plane' && !control_plane));
}

/** Each ConfigMap that the run may change, as it is to be. */
export function planShared(cluster: Cluster, hosts: readonly Planned[]): SharedMap[] {
  if (!covers(hosts, cluster, 'control_plane') || hosts[0]?.situation.distribution.steps !== 'kubeadm') return [];
  const { applied } = cluster;
  const settings = hosts.map(({ situation }) => situation.declared.settings);
  const ofControlPlane = hosts.flatMap(({ situation: { declared } }) =>
    declared.isControlPlane ? declared.settings : [],
  );
  // Kubespray keeps the kubelet's settings on each node, so only a key that tsplay sets is copied into the cluster.
  const ours = new Set([
    ...(applied.kubelet ?? []).map(({ path }) => path.join('.')),
    ...hosts.flatMap(({ differences }) =>
      differences.flatMap(({ component, key }) => (component === 'kubelet' ? key : [])),
    ),
  ]);
  const kubelet = agreed(settings.map(kubeletLeaves)).filter(
    ({ setting, path }) => setting !== 'kubeadm_patches' && ours.has(path.join('.')),
  );
  return [
    ...(cluster.hasStaticPods && 'kind' in cluster.configuration
      ? [
          mapOf(
            'cluster',
            keyed(cluster.configuration),
            agreed(ofControlPlane.map((each) => clusterLeaves(each))),
            applied,
          ),
        ]
      : []),
    ...(covers(hosts, cluster, 'all') && 'kind' in cluster.kubelet
      ? [mapOf('kubelet', cluster.kubelet, kubelet, applied)]
      : []),
    ...(cluster.proxy ? [mapOf('proxy', cluster.proxy.config, agreed(ofControlPlane.map(proxyLeaves)), applied)] : []),
  ];
}

/** Those that no node's own difference already stands for. */
export function sharedDifferences(
  maps: readonly SharedMap[],
  hosts: readonly Planned[],
): (Difference & { map: string })[] {
  const told = new Set(
    hosts.flatMap(({ differences }) => differences.flatMap(({ setting, component }) => (component ? [setting] : []))),
  );
  return maps.flatMap(({ name, differences }) =>
    differences.flatMap((each) => (told.has(each.setting) ? [] : { ...each, map: name })),
  );
}
