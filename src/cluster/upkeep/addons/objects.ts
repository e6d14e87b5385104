// Kubernetes objects: how they are read, named and compared.
import { isDeepStrictEqual } from 'node:util';
import { Problems } from '../../../document/diagnostic.js';
import { type Dict, isDict, type Value } from '../../../document/value.js';
import { parseYaml, toValue } from '../../../document/yaml.js';
import { textAt, valueAt } from '../../observe/documents.js';
import { merged } from '../../plan/merge.js';

/** `namespace` is set even for a kind that has none, since the cluster may not know the kind yet. */
export type Ref = {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
};

/** What the cluster serves, by `kindOf`. */
export type Kinds = ReadonlyMap<string, { readonly apiVersion: string; readonly namespaced: boolean }>;

export const CRD = 'CustomResourceDefinition';
/** Deleting one of these deletes data that no manifest brings back. */
export const PRECIOUS = ['Namespace', CRD, 'PersistentVolumeClaim', 'PersistentVolume'];

export const groupOf = (apiVersion: string): string => apiVersion.replace(/\/?[^/]*$/, '');
export const kindOf = ({ apiVersion, kind }: Pick<Ref, 'apiVersion' | 'kind'>): string =>
  `${kind}.${groupOf(apiVersion)}`;

export const refOf = (object: Value): Ref => ({
  apiVersion: textAt(object, 'apiVersion'),
  kind: textAt(object, 'kind'),
  namespace: textAt(object, 'metadata', 'namespace'),
  name: textAt(object, 'metadata', 'name'),
});

export const namespaceOf = (ref: Ref, kinds: Kinds): string =>
  kinds.get(kindOf(ref))?.namespaced === false ? '' : ref.namespace;

/** The same for one object under any version of its API. */
export const idOf = (ref: Ref, kinds: Kinds): string => `${kindOf(ref)}/${namespaceOf(ref, kinds)}/${ref.name}`;

export function labelOf(ref: Ref, kinds: Kinds): string {
  const namespace = namespaceOf(ref, kinds);
  return `${ref.kind} ${namespace && `${namespace}/`}${ref.name}`;
}

/** `names` are kinds, or kinds and names as in "Namespace/a". */
export const isAmong = ({ kind, name }: Ref, names: readonly string[]): boolean =>
  names.includes(kind) || names.includes(`${kind}/${name}`);

/** Enough of an object for kubectl to find it, in a version that the cluster serves. */
export function stubOf(ref: Ref, kinds: Kinds): Dict {
  const { kind, name, namespace } = ref;
  return { apiVersion: kinds.get(kindOf(ref))?.apiVersion ?? ref.apiVersion, kind, metadata: { name, namespace } };
}

/** Empty if there is none. */
export function objectFault(object: Value): string {
  const { apiVersion, kind, name } = refOf(object);
  const lacking = Object.entries({ apiVersion, kind, 'metadata.name': name }).filter(([, value]) => !value);
  return lacking.length > 0 ? `has no ${lacking.map(([key]) => key).join(' or ')}` : '';
}

export const inNamespace = (object: Dict, namespace: string): Dict =>
  merged(object, { metadata: { namespace: refOf(object).namespace || namespace } });

/** The objects of a YAML or JSON text, with each List opened. Throws an InputError with every fault. */
export function objectsIn(text: string, file: string, namespace: string): Dict[] {
  const problems = new Problems();
  const objects = parseYaml(text, file, problems).flatMap((node) => {
    const value = toValue(node);
    const items = textAt(value, 'kind').endsWith('List') && valueAt(value, 'items');
    const found = Array.isArray(items) ? items : value === null ? [] : [value];
    for (const fault of found.map(objectFault).filter(Boolean))
      problems.error(`this object ${fault}`, node.at, 'Each document must be one whole Kubernetes object.');
    return found.filter(isDict);
  });
  problems.throwIfFailed();
  return objects.map((object) => inNamespace(object, namespace));
}

const BOOKKEEPING = ['status', 'metadata.managedFields', 'metadata.resourceVersion', 'metadata.generation'];

/** Where two answers of the API server differ. Only the keys are given, since a value may be a secret. */
export function changedPaths(before: Value | undefined, after: Value | undefined, path: string = ''): string[] {
  if (BOOKKEEPING.includes(path) || isDeepStrictEqual(before, after)) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return before.flatMap((each, index) => changedPaths(each, after[index], `${path}[${index}]`));
  if (!isDict(before) || !isDict(after)) return [path];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    changedPaths(valueAt(before, key), valueAt(after, key), path ? `${path}.${key}` : key),
  );
}

/** The kinds that the CRDs among the objects define, in each of their versions. */
export function definedBy(objects: readonly Dict[]): Pick<Ref, 'apiVersion' | 'kind'>[] {
  return objects
    .filter(({ kind }) => kind === CRD)
    .flatMap(({ spec }) =>
      [valueAt(spec, 'versions') ?? []].flat().map((version) => ({
        apiVersion: `${textAt(spec, 'group')}/${textAt(version, 'name')}`,
        kind: textAt(spec, 'names', 'kind'),
      })),
    );
}
