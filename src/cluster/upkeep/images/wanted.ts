// The images that a node needs.
import type { Dict } from '../../../document/value.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { settingsOf } from '../../plan/containerd-settings.js';
import { merged } from '../../plan/merge.js';
import { releaseOf, type Situation } from '../../plan/model.js';
import type { Settings } from '../../settings/groups.js';
import { isBefore } from '../../version.js';
import { kubeadmList } from './bundle.js';
import { fullName } from './names.js';

/** As much of a new cluster's ClusterConfiguration as names its images. */
export function declaredImageConfiguration(
  settings: Pick<Settings, 'kubernetes_image_repository' | 'kubeadm_cluster_configuration'>,
): Dict {
  return merged({ imageRepository: settings.kubernetes_image_repository }, settings.kubeadm_cluster_configuration);
}

const SECTIONS: Readonly<Record<string, readonly string[]>> = { etcd: ['etcd', 'local'], coredns: ['dns'] };

/** The image of a component in kubeadm's list, if that list was made for such a cluster. Otherwise what it lacks. */
function imageOf(
  component: string,
  version: string,
  configuration: Dict,
  root: string,
): { name: string } | { lacks: string } {
  const list = kubeadmList(root, version);
  if (!list) return { lacks: `the images of Kubernetes ${version}` };
  const own = (key: string): string => (SECTIONS[component] ? textAt(configuration, ...SECTIONS[component], key) : '');
  const repository = (own('imageRepository') || textAt(configuration, 'imageRepository')).replace(/\/$/, '');
  // kubeadm's own registry has a folder for CoreDNS.
  const folder = component === 'coredns' && repository === 'registry.k8s.io' ? `${repository}/coredns` : repository;
  const tag = own('imageTag');
  const wanted = fullName(`${folder}/${component}:${tag || 'any'}`);
  const name = list.find((each) => (tag ? each === wanted : each.startsWith(wanted.replace(/any$/, ''))));
  return name ? { name } : { lacks: `${folder}/${component}${tag && `:${tag}`} for Kubernetes ${version}` };
}

export interface Wanted {
  readonly names: string[];
  /** Those of kubeadm's that the bundle cannot even name. */
  readonly lacking: string[];
}

/** `sandbox` is the image that containerd is to run with. */
export function wantedImages(situation: Situation, sandbox: string): Wanted {
  const { declared, cluster, membership } = situation;
  const { settings, isControlPlane } = declared;
  const configuration = cluster?.configuration ?? declaredImageConfiguration(settings);
  const release = releaseOf(situation);
  const upgrades = settings.prepare_upgrade || settings.prepare_apply;
  const running = membership.member && !(upgrades && settings.kubernetes_version) && membership.node?.version.slice(1);
  // The add-ons follow the control plane, whatever version the node runs.
  const shared = cluster && !(upgrades && isBefore(cluster.version, release)) ? cluster.version : release;
  const isOn = (addon: string): boolean => valueAt(configuration, addon, 'disabled') !== true;
  const isStacked = cluster ? valueAt(configuration, 'etcd', 'external') === undefined : !settings.etcd_external;
  const everywhere = ['pause', ...(isOn('proxy') ? ['kube-proxy'] : []), ...(isOn('dns') ? ['coredns'] : [])];
  const plane = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', ...(isStacked ? ['etcd'] : [])];
  const found = [
    ...everywhere.map((name) => imageOf(name, shared, configuration, declared.artifactRoot)),
    ...(isControlPlane ? plane : []).map((name) =>
      imageOf(name, running || release, configuration, declared.artifactRoot),
    ),
  ];
  const names = found.flatMap((each) => ('name' in each ? each.name : []));
  return {
    names: [...new Set([...names, sandbox, ...settings.artifact_extra_images])],
    lacking: [...new Set(found.flatMap((each) => ('lacks' in each ? each.lacks : [])))],
  };
}

export function sandboxOf(situation: Situation): string {
  const { containerd } = situation.host;
  const isShared = containerd?.files.get(containerd.configPath)?.ours === false;
  return containerd ? fullName(settingsOf(situation, containerd, isShared).sandbox_image) : '';
}
