// What a run says about the differences that its steps do not close.
import type { Difference, Situation } from './model.js';

function line({ setting, component, key, declared, running }: Difference): string {
  if (setting === 'etcd_external')
    return 'etcd: declared on the group etcd, running on the control plane (set etcd_external to false if that group serves others)';
  return `${component ? `${component} ` : ''}${key}: declared ${declared === null ? 'without it' : JSON.stringify(declared)}, running ${running === null ? 'without it' : JSON.stringify(running)}`;
}

export function listed(heading: string, differences: readonly Difference[]): string[] {
  return differences.length === 0 ? [] : [[heading, ...differences.map((each) => `- ${line(each)}`)].join('\n')];
}

export function identityWarnings({ declared, membership }: Situation, differences: readonly Difference[]): string[] {
  const { node, member } = membership;
  const given = [
    ...differences.map(
      ({ setting, declared: value }) => `the ${setting === 'node_name' ? 'name' : 'address'} ${value}`,
    ),
    ...(member && declared.isControlPlane && !node?.control_plane ? ['a place in kube_control_plane'] : []),
  ];
  if (!node || given.length === 0) return [];
  return [
    `The inventory gives this host ${given.join(' and ')}, but it is the node ${node.name} (${node.addresses.join(', ')}) ` +
      'and stays as it is. To change that, remove the node and add it again.',
  ];
}
