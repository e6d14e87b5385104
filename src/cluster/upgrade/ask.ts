import { type Dict, isDict, type Value } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { joinEndpoint } from '../addresses.js';
import { HOST_PATHS } from '../host-paths.js';
import { dryRun, kubeadmFailure, type Manifests, manifestsIn, type Setup, withConfig } from '../kubeadm-run.js';
import { type Asker, ask, contents, contentsIn, parsed, textOf } from '../observe/answers.js';
import { mappingIn, textAt, valueAt } from '../observe/documents.js';
import { COMPONENTS } from '../observe/running.js';
import { type Member, releaseOf } from '../plan/model.js';
import { programsOf } from '../plan/programs.js';
import { ADDONS } from './addons.js';
import { type Flags, tryFlags, type Verdict } from './flags.js';
import { advertisedBy, type StaticPod, takenApart } from './static-pods.js';

export const STAGED = { kubeadm: `${HOST_PATHS.staged}/kubeadm`, kubelet: `${HOST_PATHS.staged}/kubelet` };
const KUBEADMS_CONFIG = '/var/lib/kubelet/config.yaml';

export interface Installation {
  /** The kubelet's unit, its drop-ins, the files of its variables and its config file. */
  readonly files: ReadonlyMap<string, string>;
  /** The kubelet's config that kubeadm writes, whether or not the kubelet reads it. */
  readonly config: Dict | null;
  readonly isPackaged: boolean;
  /** Empty on a worker. */
  readonly manifests: Manifests;
  readonly advertised: string;
  readonly addons: readonly Dict[];
}

export async function askInstallation(host: Asker, member: Member): Promise<Installation> {
  const { cluster, distribution, membership, declared } = member;
  const { kubelet, kubectl } = programsOf(member);
  const isControlPlane = member.host.files.has(distribution.control_plane_state);
  const manifests = isControlPlane ? COMPONENTS.map((name) => `${distribution.config_dir}/manifests/${name}.yaml`) : [];
  const objects = ADDONS.flatMap(({ name, kind }) => [`${kind}/${name}`, `ConfigMap/${name}`]);
  const timeout = `--request-timeout=${declared.settings.kubernetes_api_timeout}s`;
  const answers = await ask(host, {
    unit: sh`unit=$(systemctl show kubelet --property FragmentPath,DropInPaths,EnvironmentFiles) && printf '%s\n' "$unit"`,
    files: contents(
      sh`$(printf '%s\n' "$unit" | sed 's/^[A-Za-z]*=//') ${KUBEADMS_CONFIG} ${member.host.kubelet.flags?.config ?? []}`,
    ),
    packaged: sh`dpkg-query --search ${kubelet} || rpm --query --file ${kubelet}`,
    manifests: contents(sh`${manifests}`),
    addons: isControlPlane
      ? sh`${kubectl} ${cluster.kubectl.slice(1)} ${timeout} get --namespace=kube-system ${objects} --ignore-not-found --output=json --show-managed-fields`
      : sh`:`,
  });
  const files = contentsIn(answers.files, "the kubelet's files");
  // Without the unit, the list of its files would only look empty.
  textOf(answers.unit, "the kubelet's unit");
  const config = files.get(KUBEADMS_CONFIG);
  if (member.host.kubelet.flags?.config !== KUBEADMS_CONFIG) files.delete(KUBEADMS_CONFIG);
  const found = manifestsIn(answers.manifests);
  const addons = textOf(answers.addons, "the cluster's add-ons").trim() || '{}';
  const list = parsed<Value>("the cluster's add-ons", 'JSON', () => JSON.parse(addons));
  return {
    files,
    config: config === undefined ? null : mappingIn(config, KUBEADMS_CONFIG),
    isPackaged: answers.packaged.rc === 0,
    manifests: found,
    advertised: advertisedBy(found.get('kube-apiserver')) || joinEndpoint(membership.address, cluster.apiPort),
    addons: [valueAt(list, 'items') ?? []].flat().filter(isDict),
  };
}

function setupOf({ cluster, membership }: Member, { advertised }: Installation, kubernetesVersion: string): Setup {
  return { configuration: { ...cluster.configuration, kubernetesVersion }, node: membership.name, advertised };
}

export interface Written {
  /** What the installed kubeadm and the new one would write with the node's last patches. */
  readonly bases: readonly Manifests[];
  /** What the new one would write without any. */
  readonly next: Manifests;
  /** Why the manifests' edits cannot be told from what kubeadm wrote. */
  readonly failure?: string;
}

/** Has kubeadm write the manifests in a dry run. Unless the new one is `staged`, the installed one stands in for it. */
export async function askWritten(host: Asker, member: Member, found: Installation, staged: boolean): Promise<Written> {
  const written = (kubeadm: string, version: string, patched: boolean): Script => {
    const setup = { ...setupOf(member, found, version), ...(patched && { patches: member.host.patches }) };
    return dryRun(kubeadm, setup, ['control-plane all', 'etcd local']);
  };
  const { image } = takenApart('kube-apiserver', found.manifests.get('kube-apiserver') ?? {});
  const running = /:(v\d+\.\d+\.\d+)/.exec(image)?.[1] ?? textAt(member.cluster.configuration, 'kubernetesVersion');
  const target = `v${releaseOf(member)}`;
  const installed = programsOf(member).kubeadm;
  const [kubeadm, version] = staged ? [STAGED.kubeadm, target] : [installed, running];
  const { old, recent, next } = await ask(host, {
    old: written(installed, running, true),
    recent: written(kubeadm, version, true),
    next: written(kubeadm, version, false),
  });
  // A run that was cut off may have left the new manifests, and a ConfigMap that the installed kubeadm cannot read.
  const failed = [...(running === target ? [] : [old]), recent, next].find(({ rc }) => rc !== 0);
  if (failed)
    return {
      bases: [],
      next: new Map(),
      failure: kubeadmFailure(failed),
    };
  return { bases: [old, recent].filter(({ rc }) => rc === 0).map(manifestsIn), next: manifestsIn(next) };
}

/** The kubelet checks its flags and gates before it reads its config, so one that it cannot read ends it just after. */
export function tryKubelet(host: Asker, flags: Flags): Promise<Verdict> {
  return tryFlags(
    flags,
    async (words) => (await ask(host, { trial: sh`${STAGED.kubelet} ${words} --config=/dev/null/none` })).trial,
    ({ err }) => /failed to load kubelet config file/i.test(err),
  );
}

const CTR = sh`ctr --address ${HOST_PATHS.containerd_socket} --namespace k8s.io`;

/** A pull that fails is left for the upgrade itself to judge, since the images may have been brought another way. */
export async function pullImages(host: Asker, member: Member, found: Installation, images: string[]): Promise<void> {
  const pull = sh`${STAGED.kubeadm} config images pull --config "$dir/config"`;
  const { configuration } = member.cluster;
  const bare = { ...member, cluster: { ...member.cluster, configuration: { ...configuration, ...NO_ADDONS } } };
  await ask(host, {
    pull: sh`[ "$(${CTR} images list --quiet | grep -cFx ${images.flatMap((image) => ['-e', image])})" = ${images.length} ] || ${withConfig(setupOf(bare, found, `v${releaseOf(member)}`), pull)}`,
  });
}

const NO_ADDONS = { dns: { disabled: true }, proxy: { disabled: true } };

/** With --version it ends once it has read its flags. Its container has neither the host's files nor a network. */
export function tryComponent(host: Asker, { image, program, flags }: StaticPod, snapshotter: string): Promise<Verdict> {
  const run = sh`timeout 300 ${CTR} run --rm --snapshotter ${snapshotter} ${image} "tsplay-trial-$$" ${program}`;
  return tryFlags(
    flags,
    async (words) => (await ask(host, { trial: sh`${run} ${words} --version </dev/null` })).trial,
    ({ rc }) => rc === 0,
  );
}
