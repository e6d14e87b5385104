// How the running components of a control-plane host differ from what is declared.
import { isDeepStrictEqual } from 'node:util';
import { crypto } from '../../document/packages.js';
import { type Dict, own, type Value } from '../../document/value.js';
import { canonicalAddress, isAddress } from '../addresses.js';
import type { Cluster } from '../observe/cluster.js';
import type { Host } from '../observe/host.js';
import { flagPairs } from '../observe/kubelet.js';
import { CERTIFICATES, type Component, type ComponentProcess } from '../observe/running.js';
import { KUBELET_PATCH, patchFiles } from '../plan/kubeadm.js';
import { canonical } from '../plan/mismatches.js';
import type { Difference, Situation } from '../plan/model.js';
import { ENCRYPTION, SETTING_OF_FILE } from './api-server.js';
import { clusterLeaves } from './declared.js';
import { encryptionAt } from './encryption.js';
import { keyed, keyedFlags } from './keyed.js';
import { at, type Path, withValues } from './tree.js';
import { agrees, type Reader, united, wishesOf } from './wishes.js';

const SECTIONS: Readonly<Record<string, Component>> = {
  apiServer: 'kube-apiserver',
  controllerManager: 'kube-controller-manager',
  scheduler: 'kube-scheduler',
  etcd: 'etcd',
};

/** A path of the ClusterConfiguration, as the component that it is about, the list in its section, and the rest. */
export function partsOf(path: Path): { component?: Component; list: string; item: Path } {
  const [list = '', ...item] = path.slice(path[0] === 'etcd' ? 2 : 1);
  return { component: own(SECTIONS, path[0] ?? ''), list, item };
}

export const flagsOfWords = (words: readonly string[]): Dict => keyedFlags(flagPairs(words));

export const spelt = (name: string): string => (isAddress(name) ? canonicalAddress(name) : name.toLowerCase());

/** The keyed configuration that this host's manifests were last made from. */
export const givenTo = ({ applied }: Pick<Host, 'applied'>, cluster: Cluster): Dict =>
  withValues(keyed(cluster.configuration), applied.cluster ?? []);

export interface Holder {
  readonly words: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly mounts: readonly string[];
}

/** Reads a flag, a variable or a mount from the component, a name from its certificate, and the rest from `given`. */
export function readComponents(
  given: Dict,
  holders: ReadonlyMap<Component, Holder>,
  names: ReadonlyMap<string, readonly string[]>,
): Reader {
  return (path) => {
    const { component, list, item } = partsOf(path);
    const [name = '', field] = item;
    const holder = component && holders.get(component);
    const value = at(given, path);
    if (list in CERTIFICATES && names.has(list)) return names.get(list)?.includes(spelt(name)) || null;
    if (holder && list === 'extraArgs') return at(flagsOfWords(holder.words), item);
    if (holder && list === 'extraEnvs' && field === 'value') return own(holder.environment, name) ?? null;
    const isMounted =
      !holder || field !== 'mountPath' || holder.mounts.some((mount) => isSamePlace(mount, String(value)));
    return isMounted ? value : null;
  };
}

/** In most images /var/run is a link to /run. */
const isSamePlace = (mount: string, declared: string): boolean =>
  [mount, `/var${mount}`].includes(declared.replace(/(?<=.)\/+$/, ''));

function keyOf(path: Path): string {
  const { component, list, item } = partsOf(path);
  if (!component) return path.join('.');
  return list === 'extraArgs' ? `--${item.join(' ')}` : [list, ...item].join('.');
}

export function controlPlaneDifferences(situation: Situation, cluster: Cluster): Difference[] {
  const { declared, host } = situation;
  const { processes, manifests, names } = host.running;
  if (manifests.size === 0) return [];
  const read = readComponents(givenTo(host, cluster), processes, names);
  const entries = united(host.applied.cluster, cluster.applied.cluster);
  const flag = at(flagsOfWords(processes.get('kube-apiserver')?.words ?? []), ['encryption-provider-config']);
  const isForeign = flag !== null && flag !== ENCRYPTION;
  const ofKeys = wishesOf(clusterLeaves(declared.settings), entries, read).flatMap(
    ({ setting, path, value }): Difference[] => {
      const { component = 'kube-apiserver' } = partsOf(path);
      if (agrees(path, value, read(path))) return [];
      const refusal =
        (component === 'etcd' &&
          !manifests.has('etcd') &&
          'The host runs no etcd as a static pod. For an external one, use etcd_env.') ||
        (setting === 'encryption_secret' &&
          isForeign &&
          `The Secrets are encrypted by ${flag}, which is not tsplay's. Keep to that file, and take encryption_secret out.`);
      return [
        {
          setting,
          key: keyOf(path),
          of: 'node',
          component,
          declared: value,
          running: read(path),
          ...(refusal && { refusal }),
        },
      ];
    },
  );
  return [...withoutParts(ofKeys), ...fileDifferences(situation, processes.get('kube-apiserver'))];
}

/** A volume that comes or goes is one difference, and not one for each of its keys. */
function withoutParts(differences: readonly Difference[]): Difference[] {
  const volumeOf = ({ component, key }: Difference): string | undefined =>
    key.startsWith('extraVolumes.') ? `${component} ${key.slice(0, key.lastIndexOf('.'))}` : undefined;
  const moved = new Set(differences.filter(({ key }) => key.endsWith('.mountPath')).map(volumeOf));
  return differences.filter((each) => !volumeOf(each) || each.key.endsWith('.mountPath') || !moved.has(volumeOf(each)));
}

function fileDifferences({ declared, host }: Situation, process: ComponentProcess | undefined): Difference[] {
  const wanted: Record<string, string | null> = {
    ...declared.apiFiles,
    [ENCRYPTION]: encryptionAt('final', declared.settings.encryption_secret, null),
  };
  return Object.entries(SETTING_OF_FILE).flatMap(([path, setting]): Difference[] => {
    const [text = null, found] = [wanted[path], host.running.apiFiles.get(path)];
    const isSame = (text === null ? undefined : crypto().createHash('sha1').update(text).digest('hex')) === found?.sha1;
    if (isSame && !process?.edited.includes(path)) return [];
    const running = found ? (isSame ? 'changed since the API server started' : 'other content') : null;
    return [{ setting, key: path, of: 'node', component: 'kube-apiserver', declared: text && 'as declared', running }];
  });
}

/** A process does not show its patches, so they are compared with those that the node was last given. */
export function patchDifferences({ declared, host }: Situation): Difference[] {
  const wanted = patchFiles(declared.settings).map(({ file, patch }): [string, Value] => [file, patch]);
  const given = [...host.patches].filter(([file]) => file !== KUBELET_PATCH);
  const targets = [
    'kubeletconfiguration',
    ...(declared.isControlPlane ? [...Object.values(SECTIONS), 'corednsdeployment'] : []),
  ];
  return targets.flatMap((target): Difference[] => {
    // The keys of a kubelet's other patches are compared one by one.
    const isCompared = ([file, patch]: [string, Value]): boolean =>
      file.startsWith(target) && (target !== 'kubeletconfiguration' || Array.isArray(patch));
    const [declaredOnes = [], running = []] = [wanted, given].map((files) =>
      files.filter(isCompared).toSorted(([a], [b]) => (a < b ? -1 : 1)),
    );
    const comparable = (files: [string, Value][]): unknown =>
      files.map(([file, patch]) => [file.replace(/\d+\+/, '+'), canonical(patch)]);
    if (isDeepStrictEqual(comparable(declaredOnes), comparable(running))) return [];
    const component = Object.values(SECTIONS).find((name) => name === target && host.running.manifests.has(name));
    const patches = (files: [string, Value][]): Value => (files.length > 0 ? files.map(([, patch]) => patch) : null);
    const refusal =
      target === 'kubeletconfiguration'
        ? 'A patch of type json reaches a kubelet only at a join or an upgrade. Write it as one of type merge.'
        : `A patch of ${target} is taken only at a join or an upgrade on this host. Declare it with the next upgrade.`;
    return [
      {
        ...{ setting: 'kubeadm_patches', key: `patches of ${target}`, of: 'node' },
        ...{ declared: patches(declaredOnes), running: patches(running) },
        ...(component ? { component } : { refusal }),
      },
    ];
  });
}
