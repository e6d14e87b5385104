import type { Scope } from '../../../template/template.js';
import { type Check, setting } from '../../settings/setting.js';
import { converted, type Fault, flag, several, textThat } from '../../settings/shape.js';
import { fullName, IMAGE_NAME } from './names.js';

const LOADS = {
  effect: { kind: 'live', how: 'Loads and pins the images, or unpins them. Nothing restarts.' },
  observed: "containerd's list of images, with their digests and labels.",
} as const;

export const IMAGES = {
  artifact_images: setting({
    shape: flag,
    default: false,
    description:
      'Whether `artifact_dir` holds [container images](offline.md) too: `fetch-artifacts.yaml` fetches them, and nodes load them.',
    ...LOADS,
  }),
  artifact_extra_images: setting({
    shape: several(converted(textThat("an image's name", IMAGE_NAME, 'quay.io/example/app:1.2'), fullName)),
    default: [],
    description: "More images to fetch and to load, besides kubeadm's and the sandbox image.",
    ...LOADS,
  }),
};

const faultIf = (condition: unknown, name: keyof typeof IMAGES, message: string, fix: string): Fault[] =>
  condition ? [{ path: [name], message, fix }] : [];

const distributionIn = (scope: Scope): string => String(scope.get('kubernetes_distribution') || 'kubeadm');

export const IMAGES_CHECKS: readonly Check<typeof IMAGES>[] = [
  ({ artifact_images }, scope) => [
    ...faultIf(
      artifact_images && !scope.get('artifact_dir'),
      'artifact_images',
      'needs artifact_dir',
      'Set that to the folder that fetch-artifacts.yaml fills.',
    ),
    ...faultIf(
      artifact_images && distributionIn(scope) !== 'kubeadm',
      'artifact_images',
      `has no effect under ${distributionIn(scope)}`,
      "Put its makers' archive of images in the folder agent/images of its data folder, or name a mirror in registries.",
    ),
  ],
  ({ artifact_images, artifact_extra_images }) =>
    faultIf(
      artifact_extra_images.length > 0 && !artifact_images,
      'artifact_extra_images',
      'has no effect without artifact_images',
      'Set artifact_images to true.',
    ),
];
