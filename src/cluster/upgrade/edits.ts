import { isDeepStrictEqual } from 'node:util';
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import { textAt } from '../observe/documents.js';

type Maybe = Value | undefined;

/** A file as kubeadm once wrote it, as it is now, and as kubeadm is about to write it. */
export interface Versions<T = Maybe> {
  readonly base: T;
  readonly actual: T;
  readonly next: T;
}

/** Volumes, variables and containers are lists that their items' names make a mapping of. */
function byName(list: Maybe): Dict | undefined {
  if (!Array.isArray(list)) return undefined;
  const names = list.map((item) => textAt(item, 'name'));
  const isKeyed = !names.includes('') && new Set(names).size === names.length;
  return isKeyed ? Object.fromEntries(list.map((item) => [textAt(item, 'name'), item])) : undefined;
}

/** `next` with each edit from `base` to `actual` that `keeps` agrees to. It is asked with the edit's dotted path. */
export function withEdits(versions: Versions, path: string, keeps: (path: string, edit: Versions) => boolean): Maybe {
  const { base, actual, next } = versions;
  if (isDeepStrictEqual(base ?? null, actual ?? null)) return next;
  const isList = Array.isArray(actual);
  const members = (value: Maybe): Dict | undefined => (isList ? byName(value) : isDict(value) ? value : undefined);
  const [was, is, coming] = [base === undefined ? {} : members(base), members(actual), members(next)];
  if (!was || !is || !coming) return keeps(path, versions) ? actual : next;
  const entries = [...new Set([...Object.keys(coming), ...Object.keys(is)])].flatMap((key): [string, Value][] => {
    const each = { base: own(was, key), actual: own(is, key), next: own(coming, key) };
    const value = withEdits(each, `${path}.${key}`, keeps);
    return value === undefined ? [] : [[key, value]];
  });
  return isList ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

/** The merge patch, of RFC 7386, that turns one mapping into the other. */
export function mergePatch(from: Dict, to: Dict): Dict {
  return Object.fromEntries(
    [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key) => {
      const [old = null, wanted = null] = [own(from, key), own(to, key)];
      if (isDeepStrictEqual(old, wanted)) return [];
      return [[key, isDict(old) && isDict(wanted) ? mergePatch(old, wanted) : wanted]];
    }),
  );
}
