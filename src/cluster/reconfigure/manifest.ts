// A static pod's manifest with a change of configuration made in it, and all else as it was.
import { isDeepStrictEqual } from 'node:util';
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import type { Leaf } from '../observe/applied.js';
import { textAt } from '../observe/documents.js';
import { withEdits } from '../upgrade/edits.js';
import { type Flags, wordsOf } from '../upgrade/flags.js';
import { type StaticPod, takenApart } from '../upgrade/static-pods.js';
import { flagsOfWords, type Holder, partsOf } from './control-plane.js';
import { flagValues } from './keyed.js';
import { withValues } from './tree.js';

const listOf = (value: Value | undefined): Dict[] => (Array.isArray(value) ? value.filter(isDict) : []);

/** With each list of named items there, so that the items are compared and not the list. */
function partsIn(name: string, manifest: Dict): StaticPod {
  const pod = takenApart(name, manifest);
  const { container, spec } = pod;
  return {
    ...pod,
    container: { ...container, env: listOf(container.env), volumeMounts: listOf(container.volumeMounts) },
    spec: { ...spec, volumes: listOf(spec.volumes) },
  };
}

export function holderOf(name: string, manifest: Dict): Holder {
  const { flags, container } = partsIn(name, manifest);
  return {
    words: [...wordsOf(flags), ...[container.args ?? []].flat().map(String)],
    environment: Object.fromEntries(listOf(container.env).map((each) => [String(each.name), textAt(each, 'value')])),
    mounts: listOf(container.volumeMounts).map((each) => textAt(each, 'mountPath')),
  };
}

/** The list with its items of these names as `model` has them. */
function withItems(list: Value | undefined, model: Value | undefined, names: ReadonlySet<string>): Dict[] {
  const isNamed = (item: Dict): boolean => names.has(String(item.name));
  const wanted = new Map(
    listOf(model)
      .filter(isNamed)
      .map((item): [string, Dict] => [String(item.name), item]),
  );
  const kept = listOf(list).flatMap<Dict>((item) => (isNamed(item) ? (wanted.get(String(item.name)) ?? []) : item));
  return [...kept, ...[...wanted.values()].filter((item) => !kept.includes(item))];
}

function flagsWith(
  { actual, merged, next }: Record<'actual' | 'merged' | 'next', Flags>,
  items: readonly Pick<Leaf, 'path' | 'value'>[],
): Flags {
  const values = withValues(flagsOfWords(wordsOf(actual)), items);
  const flags = { ...merged };
  for (const [name = ''] of items.map(({ path }) => path)) {
    const value = own(values, name);
    // One that is taken out goes back to kubeadm's own value, if that has one.
    const words = value === undefined ? own(next, name) : flagValues(value).map((text) => `--${name}=${text}`);
    if (words) flags[name] = words;
    else delete flags[name];
  }
  return flags;
}

/**
 * `base` and `next` are what kubeadm writes for the old and the new configuration. Their difference is made in `actual`.
 * Each wish is then set outright, since someone may have edited it there. Undefined if nothing changes.
 */
export function nextManifest(
  name: string,
  manifests: Record<'actual' | 'base' | 'next', Dict>,
  wishes: readonly Leaf[],
): Dict | undefined {
  const [actual, base, next] = [
    partsIn(name, manifests.actual),
    partsIn(name, manifests.base),
    partsIn(name, manifests.next),
  ];
  const merged = withEdits({ base, actual: next, next: actual }, name, () => true) as StaticPod;
  const itemsOf = (wanted: string): Pick<Leaf, 'path' | 'value'>[] =>
    wishes.flatMap(({ path, value }) => {
      const { component, list, item } = partsOf(path);
      return component === name && list === wanted ? [{ path: item, value }] : [];
    });
  const namesOf = (list: string): Set<string> => new Set(itemsOf(list).map(({ path }) => path[0] ?? ''));
  const volumes = namesOf('extraVolumes');
  const pod: StaticPod = {
    ...merged,
    flags: flagsWith({ actual: actual.flags, merged: merged.flags, next: next.flags }, itemsOf('extraArgs')),
    container: {
      ...merged.container,
      env: withItems(merged.container.env, next.container.env, namesOf('extraEnvs')),
      volumeMounts: withItems(merged.container.volumeMounts, next.container.volumeMounts, volumes),
    },
    spec: { ...merged.spec, volumes: withItems(merged.spec.volumes, next.spec.volumes, volumes) },
  };
  const meaning = (each: StaticPod): unknown => ({ ...each, flags: flagsOfWords(wordsOf(each.flags)) });
  if (isDeepStrictEqual(meaning(pod), meaning(actual))) return undefined;
  const filled = (part: Dict): Dict =>
    Object.fromEntries(Object.entries(part).filter(([, value]) => !isDeepStrictEqual(value, [])));
  const container = { ...filled(pod.container), image: pod.image, command: [pod.program, ...wordsOf(pod.flags)] };
  return {
    ...manifests.actual,
    metadata: pod.metadata,
    spec: { ...filled(pod.spec), containers: [container, ...pod.sidecars] },
  };
}
