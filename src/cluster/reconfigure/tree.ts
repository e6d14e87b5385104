// Nested mappings, read and changed one value at a time.
import { type Dict, isDict, own, put, type Value } from '../../document/value.js';
import { valueAt } from '../observe/documents.js';

export type Path = readonly string[];

/** Every value that is not itself a mapping. A list counts as one value. */
export function leavesOf(tree: Dict, above: Path = []): { path: Path; value: Value }[] {
  return Object.entries(tree).flatMap(([key, value]) =>
    isDict(value) ? leavesOf(value, [...above, key]) : [{ path: [...above, key], value }],
  );
}

export const at = (tree: Value | undefined, path: Path): Value => valueAt(tree, ...path) ?? null;

/** Null takes the key out, and with it each mapping that is then empty. */
export function withValue(tree: Dict, [key = '', ...rest]: Path, value: Value): Dict {
  const below = own(tree, key);
  if (value === null && at(below, rest) === null) return tree;
  const next = rest.length > 0 ? withValue(isDict(below) ? below : {}, rest, value) : value;
  const result = { ...tree };
  if (value === null && (rest.length === 0 || Object.keys(next as Dict).length === 0)) delete result[key];
  else put(result, key, next);
  return result;
}

export function withValues(tree: Dict, leaves: readonly { path: Path; value: Value }[]): Dict {
  return leaves.reduce((result, { path, value }) => withValue(result, path, value), tree);
}

export const idOf = ({ path }: { readonly path: Path }): string => JSON.stringify(path);
