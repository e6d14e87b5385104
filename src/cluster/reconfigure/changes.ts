// One host's turn in a rollout: which files change, and what is restarted for each.
import { dirname } from 'node:path';
import { API_FILES, HOST_PATHS, OS_FILES } from '../host-paths.js';
import type { Asker } from '../observe/answers.js';
import { type Applied, appliedText, readApplied } from '../observe/applied.js';
import { CERTIFICATES, COMPONENTS, type Component, manifestOf } from '../observe/running.js';
import type { Difference, Member } from '../plan/model.js';
import { controlPlaneFiles } from './control-plane-files.js';
import type { Stage } from './encryption.js';
import type { Found } from './found.js';
import { expectedComponents } from './health.js';
import { type KubeletFiles, kubeletFiles } from './kubelet-files.js';
import { NO_REPAIR, type OsRepair, sysctlEntries } from './os.js';
import { isPatch, patchTexts } from './patches.js';
import { nodeEntries, type ReconfigurePlan } from './plan.js';

/** `mode` is empty for a file that exists, which keeps its own. */
type File = { readonly path: string; readonly content: string; readonly mode: string };

type ComponentChange = {
  readonly name: Component;
  /** The manifest comes last, once all that it names is there. */
  readonly files: File[];
  /** Whether the kubelet starts a new pod for it, since its manifest changes. If not, its process is ended. */
  readonly replaced: boolean;
  /** Whether there was a process to go back to. */
  readonly ran: boolean;
};

/** The roles see this as the fact `node_changes`. */
export type NodeChanges = {
  /** What a rollback must keep. */
  readonly paths: string[];
  readonly resumed: boolean;
  readonly folders: string[];
  readonly os: OsRepair;
  /** The kernel's values from before, as in sysctl.conf. */
  readonly old_sysctls: string;
  readonly installs_cni: boolean;
  readonly taint: string;
  readonly kubelet: { readonly restart: boolean; readonly files: File[]; readonly was_sick: boolean } & Pick<
    KubeletFiles,
    'flags' | 'keys' | 'port' | 'old_port'
  >;
  /** Whether the node must show that it is still Ready. */
  readonly waits: boolean;
  readonly components: ComponentChange[];
  /** Those that are not changed, but may end while etcd or the API server is away. */
  readonly bystanders: Component[];
  /** Written and removed once all is healthy. */
  readonly records: File[];
  readonly removals: string[];
};

const OS_PATHS: readonly string[] = [OS_FILES.sysctls, OS_FILES.modules, '/etc/hosts'];

function readerOf(path: string): Component | 'kubelet' | 'nobody' {
  if (isPatch(path) || path === HOST_PATHS.applied) return 'nobody';
  const certificate = Object.values(CERTIFICATES).find(({ file }) =>
    path.replace(/\.(crt|key)$/, '').endsWith(`/${file}`),
  );
  const reader = dirname(path) === API_FILES ? 'kube-apiserver' : certificate?.component;
  return reader ?? COMPONENTS.find((name) => manifestOf(name) === path) ?? 'kubelet';
}

export interface Turn {
  readonly member: Member;
  readonly plan: ReconfigurePlan;
  /** Empty when the host has another turn, for a later stage of encryption. */
  readonly differences: readonly Difference[];
  readonly stage: Stage;
}

export async function changesOf(
  host: Asker,
  { member, plan, differences, stage }: Turn,
  found: Found,
): Promise<NodeChanges> {
  const { current, before, saved } = found;
  const { settings } = member.declared;
  const { running } = member.host;
  const isKubeadm = member.distribution.steps === 'kubeadm';
  const isFirst = differences.length > 0;
  const { os, installs_cni, taint } = isFirst ? plan : { os: NO_REPAIR, installs_cni: false, taint: '' };
  const unsettled = saved.filter((path) => !OS_PATHS.includes(path));
  // A patch may differ only on paper, so it restarts something only if a file changes.
  const forcing = differences.filter(({ setting }) => setting !== 'kubeadm_patches');
  const concerned = new Set<string | undefined>([
    ...differences.map(({ component }) => component),
    ...unsettled.map(readerOf),
  ]);
  const forced = new Set<string | undefined>([
    ...forcing.map(({ component }) => component),
    ...unsettled.map(readerOf),
  ]);

  const old = readApplied(before.get(HOST_PATHS.applied) ?? '', HOST_PATHS.applied);
  const wanted = isKubeadm && member.membership.node?.control_plane ? expectedComponents(running, member.cluster) : [];
  const kubelet = isKubeadm && concerned.has('kubelet') ? kubeletFiles(member, found, old) : undefined;
  const hasWork = wanted.length > 0 && (!isFirst || stage !== 'final' || wanted.some((name) => concerned.has(name)));
  const controlPlane = hasWork
    ? await controlPlaneFiles(host, member, found, { applied: old, stage, wanted })
    : undefined;
  const applied: Applied = {
    ...old,
    ...kubelet?.applied,
    ...(controlPlane && { cluster: controlPlane.entries }),
    ...(isFirst && { sysctl: sysctlEntries(member), node: nodeEntries(member, installs_cni) }),
  };

  const texts = new Map<string, string | null>([
    ...unsettled.map((path) => [path, before.get(path) ?? null] as const),
    ...(kubelet?.texts ?? []),
    ...(controlPlane?.texts ?? []),
    // The join's own patch is the record of the kubelet's keys until those have entries.
    ...(isKubeadm ? patchTexts(settings, before) : []).filter(
      ([path]) => kubelet || !path.includes('/kubeletconfiguration'),
    ),
    [HOST_PATHS.applied, appliedText(applied) || null],
  ]);
  const changing = [...texts].filter(([path, text]) => text !== (current.get(path) ?? null));
  const filesOf = (reader: string): File[] =>
    changing
      .flatMap(([path, content]) =>
        content !== null && readerOf(path) === reader ? [{ path, content, mode: current.has(path) ? '' : '0600' }] : [],
      )
      .toSorted((a, b) => Number(a.path.endsWith('.yaml')) - Number(b.path.endsWith('.yaml')));
  const components = COMPONENTS.flatMap((name): ComponentChange[] => {
    const files = filesOf(name);
    const replaced = files.some(({ path }) => path === manifestOf(name));
    const ran = running.processes.has(name) || (saved.length > 0 && before.has(manifestOf(name)));
    return files.length > 0 || forced.has(name) ? [{ name, files, replaced, ran }] : [];
  });
  const restart = filesOf('kubelet').length > 0 || forced.has('kubelet');
  const port = Number(member.host.kubelet.flags?.port ?? member.host.kubelet.config?.port) || 10250;
  const osPaths = [
    os.sysctls.length > 0 && OS_FILES.sysctls,
    os.modules && OS_FILES.modules,
    os.hosts !== null && '/etc/hosts',
  ];
  return {
    paths: [...changing.map(([path]) => path), ...osPaths.filter((path) => typeof path === 'string')],
    resumed: saved.length > 0,
    folders: [
      ...new Set(changing.flatMap(([path, text]) => (text !== null && !current.has(path) ? dirname(path) : []))),
    ],
    os,
    old_sysctls: os.sysctls
      .flatMap(({ name }) => (running.os.sysctls.has(name) ? `${name}=${running.os.sysctls.get(name)}\n` : []))
      .join(''),
    installs_cni,
    taint,
    kubelet: {
      restart,
      files: filesOf('kubelet'),
      flags: kubelet?.flags ?? {},
      keys: kubelet?.keys ?? [],
      port: kubelet?.port ?? port,
      old_port: kubelet?.old_port ?? port,
      was_sick:
        saved.length === 0 && differences.some(({ setting, component }) => component === 'kubelet' && setting === null),
    },
    waits: restart || (isKubeadm && (concerned.has('os') || concerned.has('rollout'))),
    components,
    bystanders: components.some(({ name }) => name === 'etcd' || name === 'kube-apiserver')
      ? wanted.filter((name) => name !== 'etcd' && !components.some((each) => each.name === name))
      : [],
    records: filesOf('nobody'),
    removals: changing.flatMap(([path, text]) => (text === null ? path : [])),
  };
}
