// What the cluster remembers of the add-ons, in the ConfigMap ADDONS_MAP.
import { ADDONS_MAP } from '../../host-paths.js';
import { parsed } from '../../observe/answers.js';
import type { Ref } from './objects.js';

/** On each object of a manifest, with the add-on's name. */
export const OWNER = 'tsplay/addon';

export type Recorded = {
  readonly name: string;
  readonly namespace: string;
  readonly kind: 'manifest' | 'chart';
  /** False from before the first change until the add-on has rolled out. */
  readonly finished: boolean;
  /** Of the objects that are not compared, so that an edit to one is still applied. */
  readonly ignored: string;
  /** `made` is false for one that was there before. Helm keeps a chart's own list. */
  readonly objects: readonly (Ref & { readonly made: boolean })[];
};

export function recordIn(text: string): Recorded[] {
  if (text.trim() === '') return [];
  return parsed(`the ConfigMap ${ADDONS_MAP}`, 'a record of format 1', () => {
    const { version, addons } = JSON.parse(text) as { version: unknown; addons: Recorded[] };
    const isWhole = ({ name, namespace, kind, objects }: Recorded): unknown =>
      name && namespace && ['manifest', 'chart'].includes(kind) && objects.every((each) => each.kind && each.name);
    return version === 1 && addons.every(isWhole) ? addons : undefined;
  });
}

export const recordText = (addons: readonly Recorded[]): string =>
  addons.length > 0 ? JSON.stringify({ version: 1, addons }) : '';

/** A chart that moves to another namespace is another release. */
export const isSame = (a: Pick<Recorded, 'name' | 'namespace' | 'kind'>, b: typeof a): boolean =>
  a.name === b.name && a.kind === b.kind && (a.kind === 'manifest' || a.namespace === b.namespace);
