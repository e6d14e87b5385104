// Whether what is declared for config.toml is what containerd runs with.
import { isDeepStrictEqual } from 'node:util';
import { Float, isDict, type Value } from '../../document/value.js';
import type { Containerd } from '../observe/containerd.js';
import { valueAt } from '../observe/documents.js';
import { isEmpty } from '../plan/merge.js';
import { type Imported, withImports } from './imports.js';
import { movedTo } from './keys.js';
import { type Key, keyText, withValue } from './toml.js';
import type { Wish } from './wishes.js';

/** The keys that do not leave the host with containerd's account of its config. */
export const isSecretKey = (key: Key): boolean => /^(password|auth|identitytoken)$/i.test(key.at(-1) ?? '');

const SECONDS: Readonly<Record<string, number>> = { ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };

/** containerd prints "1m" as "1m0s", and 1 as 1.0 where it takes a fraction. */
function plain(value: Value | undefined): Value | undefined {
  if (value instanceof Float) return value.value;
  if (typeof value !== 'string' || !/^([\d.]+([nu\u00b5m]?s|m|h))+$/.test(value)) return value;
  const parts = [...value.matchAll(/([\d.]+)([nu\u00b5m]?s|m|h)/g)];
  return `${parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 0), 0).toFixed(9)}s`;
}

/** Imports add to a list, and a list of folders may go on after the one that counts. */
export function satisfies(found: Value | undefined, { key, value }: Pick<Wish, 'key' | 'value'>): boolean {
  if (key.at(-1) === 'config_path' && `${found}:`.startsWith(`${value}:`)) return true;
  if (!Array.isArray(found)) return isDeepStrictEqual(plain(found), plain(value));
  return [value].flat().every((item) => isDict(item) || found.some((each) => isDeepStrictEqual(each, item)));
}

/** What containerd's own account has for a key, wherever its version keeps it. */
export function runningValue({ dump }: Containerd, key: Key): Value | undefined {
  return [key, ...movedTo(key)].map((each) => valueAt(dump, ...each)).find((value) => value !== undefined);
}

export function runs(wish: Wish, found: Containerd): boolean {
  const { key, value, kept } = wish;
  if (kept) return found.configured[kept.name] === kept.value;
  if (isSecretKey(key) || ['version', 'imports'].includes(key[0] ?? '')) return true;
  // containerd 2.x prints the table of a plugin that it does not have.
  const isLoaded = ([first, name = '']: Key): boolean =>
    first !== 'plugins' || found.plugins.length === 0 || found.plugins.includes(name);
  return [key, ...movedTo(key)].filter(isLoaded).some((each) => {
    const dumped = valueAt(found.dump, ...each);
    return dumped === undefined ? isLeftOutIfEmpty(each) && isEmpty(value) : satisfies(dumped, wish);
  });
}

const isLeftOutIfEmpty = (key: Key): boolean =>
  /^(grpc|ttrpc|metrics|debug|plugins\."io\.containerd\.(tracing|internal\.v1\.tracing|server))/.test(keyText(key));

/** The import that would beat a wish, if there is one. */
export function overrider(
  wish: Wish,
  imports: readonly Imported[],
  found: Containerd,
  is1x: boolean,
): Imported | undefined {
  const after = (files: readonly Imported[]): Value | undefined =>
    valueAt(withImports(withValue({}, wish.key, wish.value), files, is1x), ...wish.key);
  const result = after(imports);
  // What is lost with a whole table falls back to the default, which may be what is declared.
  const isLost =
    result === undefined
      ? isSecretKey(wish.key) || !runs(wish, found)
      : !Array.isArray(result) && !satisfies(result, wish);
  return isLost ? imports.findLast((file) => !satisfies(after([file]), wish)) : undefined;
}

export function withoutEffect(wish: Wish, found: Containerd): string {
  const running = wish.kept ? found.configured[wish.kept.name] : runningValue(found, wish.key);
  const why = running === undefined ? 'ignores that key' : `runs with ${JSON.stringify(running)}`;
  return `${wish.setting} sets ${keyText(wish.key)}, which has no effect: containerd ${found.program?.version} ${why}`;
}
