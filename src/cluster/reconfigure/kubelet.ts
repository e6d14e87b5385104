// How the running kubelet differs from its declared config and flags.
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import type { Entry, Leaf } from '../observe/applied.js';
import type { Cluster } from '../observe/cluster.js';
import type { Host } from '../observe/host.js';
import { merged } from '../plan/merge.js';
import type { Difference, Situation } from '../plan/model.js';
import { flagLeaves, kubeletLeaves } from './declared.js';
import { at, leavesOf, type Path } from './tree.js';
import { agrees, type Reader, united, wishesOf } from './wishes.js';

/** What the kubelet takes for a key that its file lacks, where that has been the same in every supported version. */
const DEFAULTS: Dict = {
  maxPods: 110,
  failSwapOn: true,
  cgroupDriver: 'cgroupfs',
  cpuManagerPolicy: 'none',
  memoryManagerPolicy: 'None',
  serializeImagePulls: true,
  containerLogMaxSize: '10Mi',
  containerLogMaxFiles: 5,
  imageGCHighThresholdPercent: 85,
  imageGCLowThresholdPercent: 80,
};

/** The node's name, its pods' cgroups and the state that the kubelet keeps on disk depend on these. */
const FIXED = ['cgroup-driver', 'cpu-manager-policy', 'memory-manager-policy', 'hostname-override', 'root-dir'];
const REJOIN = 'It cannot change under running pods. Remove the node and add it again.';

const flagOf = ([key = '']: Path): string =>
  key.replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3-$2$4').toLowerCase();

/** The node's own record, then what its join's patches and the cluster's ConfigMap gave it. */
export function kubeletEntries({ applied, patches }: Pick<Host, 'applied' | 'patches'>, cluster: Cluster): Entry[] {
  const before = new Map(cluster.applied.kubelet?.map(({ path, before }) => [path.join('\n'), before]));
  const patched = [...patches]
    .flatMap(([file, patch]) => (file.startsWith('kubeletconfiguration') && isDict(patch) ? leavesOf(patch) : []))
    .filter(({ path }) => !['apiVersion', 'kind'].includes(path[0] ?? ''))
    .map(({ path, value }): Entry => {
      const id = path.join('\n');
      return {
        setting: 'kubeadm_patches',
        path,
        value,
        before: before.has(id) ? (before.get(id) ?? null) : at(cluster.kubelet, path),
      };
    });
  return united(applied.kubelet, patched.toReversed(), cluster.applied.kubelet);
}

export const readConfig =
  (config: Dict): Reader =>
  (path) =>
    at(config, path);

export const readFlags =
  (flags: Readonly<Record<string, string>>): Reader =>
  ([name = '']) =>
    own(flags, name) ?? null;

export const toleratesSwap = ({ declared: { settings }, host: { kubelet } }: Situation): boolean =>
  [settings.kubeadm_kubelet_configuration, kubelet.config].some((config) => config?.failSwapOn === false) ||
  [settings.kubelet_extra_args, kubelet.flags].some((flags) => flags?.['fail-swap-on'] === 'false');

/** A kubelet that does not run has no differences of this kind: it gets every setting when it is repaired. */
export function kubeletDifferences({ declared: { settings }, host }: Situation, cluster: Cluster): Difference[] {
  const { flags, config } = host.kubelet;
  if (!flags) return [];
  const { dropIns, edited } = host.running.kubelet;
  const flagWishes = wishesOf(flagLeaves(settings), host.applied.flags ?? [], readFlags(flags));
  const difference = (
    { setting, path }: Leaf,
    key: string,
    declared: Value,
    running: Value,
    why?: string,
  ): Difference => ({
    ...{ setting, key, declared, running, of: 'node', component: 'kubelet' },
    ...((why || FIXED.includes(flagOf(path))) && { refusal: why || REJOIN }),
  });
  const ofFlags = flagWishes.flatMap((wish) => {
    const running = readFlags(flags)(wish.path);
    return running === wish.value ? [] : [difference(wish, `--${wish.path[0]}`, wish.value, running)];
  });

  const wishes = wishesOf(kubeletLeaves(settings), kubeletEntries(host, cluster), readConfig(config ?? {}));
  const ofConfig = wishes.flatMap((wish) => {
    const { path } = wish;
    const [key, name] = [path.join('.'), flagOf(path)];
    const declared = wish.value ?? at(DEFAULTS, path);
    const overriding = flagWishes.find((each) => each.path[0] === name) ?? { value: readFlags(flags)([name]) };
    const flag = path.length === 1 && typeof declared !== 'object' ? overriding.value : null;
    if (flag !== null && flag !== String(declared) && wish.value !== null)
      return [
        difference(wish, key, declared, flag, `The flag --${name} overrides it. Declare that in kubelet_extra_args.`),
      ];
    const dropIn = [...dropIns].findLast(([, each]) => at(each, path) !== null)?.[0];
    const running = at(merged(config ?? {}, ...dropIns.values()), path) ?? at(DEFAULTS, path);
    if (flag !== null || agrees(path, declared, running)) return [];
    const why = config
      ? dropIn && `${dropIn} overrides it. Take it out there.`
      : 'The kubelet reads no config file. Give it one with --config.';
    return [difference(wish, key, declared, running, why)];
  });

  const [first] = wishes;
  const stale = first && edited.length > 0 && ofConfig.length === 0;
  return [
    ...ofConfig,
    ...ofFlags,
    ...(stale
      ? [difference({ ...first, path: [] }, edited.join(', '), 'loaded', 'changed since the kubelet started')]
      : []),
  ];
}
