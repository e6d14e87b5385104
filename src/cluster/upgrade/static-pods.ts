// kubeadm writes the control plane's manifests anew. Whatever else was put in them is given back to it as a patch.
import { type Dict, isDict, type Value } from '../../document/value.js';
import { textAt, valueAt } from '../observe/documents.js';
import { withEdits } from './edits.js';
import { type Flags, grouped, wordsOf } from './flags.js';
import type { Discards, Loss } from './losses.js';

/** A manifest, taken apart so that each edit has a short name. */
export type StaticPod = {
  readonly image: string;
  readonly program: string;
  readonly flags: Flags;
  /** The other keys of the component's container, and of the pod's spec. */
  readonly container: Dict;
  readonly spec: Dict;
  readonly metadata: Dict;
  readonly sidecars: Value[];
};

const mapping = (value: Value | undefined): Dict => (isDict(value) ? value : {});

export function takenApart(component: string, manifest: Dict): StaticPod {
  const { containers = [], ...spec } = mapping(manifest.spec);
  const all = [containers].flat();
  const main = all.find((each) => textAt(each, 'name') === component);
  const { image = '', command = [], ...container } = mapping(main);
  const [program = '', ...words] = [command].flat().map(String);
  const sidecars = all.filter((each) => each !== main);
  const metadata = mapping(manifest.metadata);
  return { image: String(image), program, flags: grouped(words), container, spec, metadata, sidecars };
}

export function patchFor({ image, program, flags, container, spec, metadata, sidecars }: StaticPod): Value {
  const containers = [{ ...container, image, command: [program, ...wordsOf(flags)] }, ...sidecars];
  return [
    { op: 'replace', path: '/metadata', value: metadata },
    { op: 'replace', path: '/spec', value: { ...spec, containers } },
  ];
}

/** A join wrote them, and etcd reads them only before it has data. */
const SPENT = ['etcd.flags.initial-cluster', 'etcd.flags.initial-cluster-state'];

export const repositoryOf = (image: string): string => image.replace(/(:[^:/@]+)?(@.*)?$/, '');

export interface KeptPod {
  readonly pod: StaticPod;
  readonly kept: string[];
  readonly lost: Loss[];
}

/** `bases` are what each kubeadm that may have written the manifest would write. The one nearest to it did. */
export function keptPod(
  component: string,
  { bases, actual, next }: { bases: readonly StaticPod[]; actual: StaticPod; next: StaticPod },
  discards: Discards,
): KeptPod {
  const from = (base: StaticPod): KeptPod & { readonly edits: string[] } => {
    const edits: string[] = [];
    const pod = withEdits({ base, actual: { ...actual, image: base.image }, next }, component, (name) => {
      if (!SPENT.includes(name)) edits.push(name);
      return !SPENT.includes(name) && !discards(name);
    }) as StaticPod;
    const why = `it runs ${actual.image}, and kubeadm would put ${next.image} in its place`;
    const lost = repositoryOf(actual.image) === repositoryOf(next.image) ? [] : [{ name: `${component}.image`, why }];
    return { pod, edits, kept: edits.filter((name) => !discards(name)), lost };
  };
  const [nearest = from(actual)] = bases.map(from).toSorted((a, b) => a.edits.length - b.edits.length);
  return nearest;
}

/** Where kubeadm takes this API server to be, as host:port. */
export function advertisedBy(apiServer: Dict | undefined): string {
  const name = 'kubeadm.kubernetes.io/kube-apiserver.advertise-address.endpoint';
  return String(valueAt(apiServer, 'metadata', 'annotations', name) ?? '');
}
