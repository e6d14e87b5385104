// What fetch-artifacts.yaml reads.
import { TaskFailure } from '../../../modules/module.js';
import type { Artifact } from '../../artifact.js';
import { releases } from '../../plan/artifacts.js';
import { fetchSettings, nodeSettings } from '../../settings/groups.js';
import { group, type ValuesOf } from '../../settings/setting.js';
import { ADDONS } from '../addons/settings.js';
import { IMAGES, IMAGES_CHECKS } from './settings.js';

const { kubernetes_image_repository, kubeadm_cluster_configuration, containerd_sandbox_image } = nodeSettings.settings;

export const siteSettings = group(
  {
    ...fetchSettings.settings,
    ...IMAGES,
    ...ADDONS,
    kubernetes_image_repository,
    kubeadm_cluster_configuration,
    containerd_sandbox_image,
  },
  [...fetchSettings.checks, ...IMAGES_CHECKS],
);

/** The kubeadm that runs on this machine, to name the images. */
export function ownKubeadm(settings: ValuesOf<typeof siteSettings.settings>, version: string): Artifact {
  if (process.platform !== 'linux')
    throw new TaskFailure('Images can be fetched only on Linux, since kubeadm has to run to name them.');
  return releases(settings, process.arch === 'x64' ? 'amd64' : process.arch).kubernetes('kubeadm', version);
}
