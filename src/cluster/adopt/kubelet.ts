import { isDeepStrictEqual } from 'node:util';
import { type Dict, own } from '../../document/value.js';
import type { Host } from '../observe/host.js';
import type { NodeRecord } from '../observe/nodes.js';
import { KUBELET_PATCH } from '../plan/kubeadm.js';
import { declarable, type Needs, together } from './needs.js';

/** What kubeadm or tsplay gives each node anyway. */
const GIVEN = [
  ...['bootstrap-kubeconfig', 'kubeconfig', 'config', 'container-runtime', 'container-runtime-endpoint'],
  ...['pod-infra-container-image', 'hostname-override', 'node-ip', 'node-labels', 'register-with-taints'],
];

/** A kubelet does not start without the file or the socket that such a flag names. */
const NEEDS_A_FILE = /-(config|config-dir|file|endpoint|bin-dir)$|^config-dir$/;

/** The flags that people set, and that would work on another machine. */
export function flagsSet(flags: Readonly<Record<string, string>>, node: NodeRecord): { flags: Dict; notes: string[] } {
  const set = Object.entries(flags).filter(([name]) => !GIVEN.includes(name));
  const objection = ([name, value]: readonly [string, string]): string | false =>
    NEEDS_A_FILE.test(name)
      ? `the kubelet's --${name} names something on the machine, so a new node does not get it`
      : (name === 'provider-id' || node.addresses.includes(value)) &&
        `the kubelet's --${name} is the machine's own, so a new node does not get it`;
  return {
    flags: Object.fromEntries(set.filter((flag) => !objection(flag))),
    notes: set.flatMap((flag) => objection(flag) || []),
  };
}

/** Keys of its config file that kubeadm sets for each node by itself. */
const PER_NODE = ['containerRuntimeEndpoint', 'resolvConf'];

/** `shared` is the cluster's KubeletConfiguration, which is what a new node starts from. */
export function kubeletNeeds({ kubelet, patches }: Host, node: NodeRecord, shared: Dict): Needs {
  const { flags, notes } = flagsSet(kubelet.flags ?? {}, node);
  const isPatched = [...patches.keys()].some((file) => file.startsWith('kubeletconfiguration'));
  const special = Object.entries(isPatched ? {} : (kubelet.config ?? {})).flatMap(([key, value]) =>
    PER_NODE.includes(key) || isDeepStrictEqual(value, own(shared, key)) ? [] : [key],
  );
  if (special.length > 0)
    notes.push(
      `the kubelet's config file has its own ${special.join(', ')}, and a new node gets those of the ConfigMap kubelet-config`,
    );
  const given = [...patches].flatMap(([file, patch]) => {
    const [, target = '', order, type = ''] = /^(\D+)(\d+)\+(\w+)\.json$/.exec(file) ?? [];
    return order
      ? [{ order: Number(order), file, entry: { target, ...(type !== 'strategic' && { type }), patch } }]
      : [];
  });
  const kubeadm_patches = given.sort((a, b) => a.order - b.order).map(({ entry }) => entry);
  // What a join added counts as no declared patch of that node's.
  const declared = given.flatMap(({ file, entry }) => (file === KUBELET_PATCH ? [] : [entry]));
  return together(declarable({ kubelet_extra_args: flags, kubeadm_patches }), {
    own: declared.length < given.length ? { kubeadm_patches: declared } : {},
    notes:
      kubelet.flags && kubelet.enabled ? notes : [...notes, 'the kubelet is stopped or disabled, and a run starts it'],
  });
}
