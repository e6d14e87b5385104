// The settings that a node's pods depend on.
import { importsOf } from '../containerd/imports.js';
import { KEPT } from '../containerd/wishes.js';
import { type Containerd, type ContainerdSettings, DEFAULTS, settingsIn } from '../observe/containerd.js';
import { textAt } from '../observe/documents.js';
import { isBefore } from '../version.js';
import { releaseOf, type Situation } from './model.js';

/** The tag of pause that kubeadm asks for, with the first version of Kubernetes that asks for another. */
const PAUSE = { '1.24': '3.6', '1.25': '3.7', '1.26': '3.8', '1.31': '3.9', '1.34': '3.10', '1.36': '3.10.1' };

/** The inventory, else what a member runs with, since a change strands its pods, else the default. */
export function settingsOf(situation: Situation, found: Containerd, sharesConfig: boolean): ContainerdSettings {
  const { declared, membership } = situation;
  const kept = membership.member ? found.settings : {};
  const result: ContainerdSettings = { ...DEFAULTS, cgroup_driver: kubeletDriver(situation), sandbox_image: '' };
  const running = { ...kept, ...(membership.member && !sharesConfig && beforeImports(found)) };
  for (const key of KEPT) result[key] = declared.settings[`containerd_${key}`] || running[key] || result[key];
  const isSettled = declared.settings.containerd_sandbox_image || (sharesConfig && result.sandbox_image);
  return isSettled ? result : { ...result, sandbox_image: sandboxImage(situation, result.sandbox_image) };
}

/** What an import sets is not copied into tsplay's own config: that would restart containerd to no effect. */
function beforeImports(found: Containerd): Partial<ContainerdSettings> {
  const main = found.importable.get(found.configPath);
  const isInUse = main && found.files.get(found.configPath)?.ours && !found.outdated;
  return isInUse && importsOf(found.configPath, main, found.importable).length > 0 ? settingsIn(main) : {};
}

function sandboxImage(situation: Situation, running: string): string {
  const { declared, cluster } = situation;
  const repository = declared.settings.kubernetes_image_repository;
  const isClusters = repository === (textAt(cluster?.configuration, 'imageRepository') || 'registry.k8s.io');
  const release = releaseOf(situation);
  const tag = Object.entries(PAUSE).find(([next]) => isBefore(release, next))?.[1] ?? '3.10.2';
  const usable = (image: string | undefined): boolean =>
    Boolean(image && (isClusters || image.startsWith(`${repository}/`)));
  return [running, cluster?.sandboxImage].find(usable) ?? `${repository}/pause:${tag}`;
}

function kubeletDriver({ declared, cluster, host, membership }: Situation): string {
  const given = textAt(cluster?.kubelet ?? declared.settings.kubeadm_kubelet_configuration, 'cgroupDriver');
  const { flags, config } = host.kubelet;
  const own = flags?.['cgroup-driver'] || (config && (textAt(config, 'cgroupDriver') || 'cgroupfs'));
  return (membership.member && own) || given || 'systemd';
}

export function cgroupWarnings(situation: Situation, driver: string, version: string): string[] {
  const { cluster, membership } = situation;
  const kubelet = kubeletDriver(situation);
  // From 1.31 the kubelet asks containerd 2.x for its driver.
  const asks = !isBefore(version, '2.0') && !isBefore(membership.node?.version || releaseOf(situation), '1.31');
  return cluster && driver !== kubelet && !asks
    ? [
        `On ${membership.name}, containerd's cgroup driver is ${driver} and the kubelet's is ${kubelet}, so its pods may be ` +
          `restarted again and again. Drain the node, and set containerd_cgroup_driver to ${kubelet}.`,
      ]
    : [];
}
