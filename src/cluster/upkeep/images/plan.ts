import type { Situation } from '../../plan/model.js';
import { type BundledImage, bundledImage } from './bundle.js';
import { type Store, storeIn } from './store.js';
import { sandboxOf, wantedImages } from './wanted.js';

export interface ImagesPlan {
  readonly load: BundledImage[];
  /** What is loaded is among these. One that someone else has pinned is not. */
  readonly pin: string[];
  /** Those that tsplay pinned, and that are no longer wanted. The sandbox image loses only tsplay's label. */
  readonly unpin: { name: string; staysPinned: boolean }[];
  /** What neither the node nor the bundle has. */
  readonly lacking: string[];
}

/** One that was pulled has the digest of the registry's list of architectures, so it is known by its ID. */
function isStored({ name, digest, id }: BundledImage, store: Store): boolean {
  const found = store.get(name)?.digest;
  return found !== undefined && (found === digest || found === store.get(id)?.digest);
}

export function planImages(situation: Situation, store: Store): ImagesPlan {
  const { declared, host } = situation;
  const sandbox = sandboxOf(situation);
  const { names, lacking } = declared.settings.artifact_images
    ? wantedImages(situation, sandbox)
    : { names: [], lacking: [] };
  const bundled = new Map(names.map((name) => [name, bundledImage(declared.artifactRoot, host.machine.arch, name)]));
  const absent = names.filter((name) => !bundled.get(name) && !store.has(name));
  const load = [...bundled.values()].flatMap((image) => (image && !isStored(image, store) ? image : []));
  // Without kubeadm's list there is no telling which are no longer wanted.
  const unwanted = lacking.length > 0 ? [] : [...store].filter(([name, { ours }]) => ours && !names.includes(name));
  return {
    load,
    pin: names.filter((name) => !absent.includes(name) && !store.get(name)?.pinned),
    unpin: unwanted.map(([name]) => ({ name, staysPinned: name === sandbox })),
    lacking: [...lacking, ...absent.map((name) => `${name} for ${host.machine.arch}`)],
  };
}

/** The plan by the host's one probe. Undefined where images are not in use. A containerd that does not serve has none. */
export function observedImagesPlan(situation: Situation): ImagesPlan | undefined {
  const { containerd, upkeep } = situation.host;
  const isInUse = situation.declared.settings.artifact_images || Boolean(upkeep.imagesMarker?.out);
  if (!containerd || !isInUse) return undefined;
  const listed = containerd.process?.cri === 'serving' && upkeep.images;
  return planImages(situation, listed ? storeIn(listed) : new Map());
}

export const isDue = ({ load, pin, unpin }: ImagesPlan): boolean => load.length + pin.length + unpin.length > 0;

export const FILL = 'Run playbooks/fetch-artifacts.yaml with the settings of this cluster.';
