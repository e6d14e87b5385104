// A config.toml that is tsplay's alone. The role's templates write it.
import type { Dict } from '../../document/value.js';
import { toTomlDocument } from '../../template/filters/toml.js';
import { CONTAINERD_CONFIG, DROP_IN_DIR } from '../host-paths.js';
import type { Containerd } from '../observe/containerd.js';
import { valueAt } from '../observe/documents.js';
import { merged } from '../plan/merge.js';
import { isBefore } from '../version.js';
import { type Imported, importsOf } from './imports.js';
import { CRI_1X, movedTo } from './keys.js';
import { cgroupWishes } from './runtimes.js';
import type { ConfigSituation } from './shared-config.js';
import { keyText, leavesOf, tableAt, tomlIn, withValue } from './toml.js';
import { certsDirWish, runtimeWishes, type Wish, wishesFor } from './wishes.js';

export interface OwnConfig {
  /** For the key `imports`, and TOML to merge over what the template gives. */
  readonly patterns: string[];
  readonly extra: string;
  readonly wishes: readonly Wish[];
  readonly imports: readonly Imported[];
  readonly warnings: string[];
}

export function ownConfig({ declared: { settings, registries }, found, version, wanted }: ConfigSituation): OwnConfig {
  const is1x = isBefore(version, '2.0');
  const format = is1x ? 2 : 3;
  const { patterns, warnings } = dropIns(found, is1x, settings.containerd_discard);
  const extra = tomlIn(settings.containerd_extra_config) as Dict;
  const declared = runtimeWishes(settings, format);
  const runtimes = [...declared, ...cgroupWishes(declared, {}, wanted.cgroup_driver)].reduce(
    (table: Dict, { key, value }) => withValue(table, key, value),
    {},
  );
  const wishes = wishesFor(settings, registries, { version: format }, version);
  const certsDir = certsDirWish(format);
  const isOverruled = wishes.some(({ key }) => key.at(-1) === 'config_path' && key.at(-2) === 'registry');
  return {
    patterns,
    extra: declared.length > 0 ? toTomlDocument(merged(runtimes, extra)) : settings.containerd_extra_config,
    wishes: [...wishes, ...(registries.length > 0 && !isOverruled ? [certsDir] : [])],
    imports: importsOf(CONTAINERD_CONFIG, { imports: patterns, ...extra }, found.importable),
    warnings,
  };
}

/** The keys of tsplay's config that a new one lacks: edits by hand, or what has left `containerd_extra_config`. */
export function droppedKeys(before: string, after: string): string[] {
  const [old, next] = [tomlIn(before), tomlIn(after)];
  if (typeof old === 'string') return ['text that is not TOML'];
  return leavesOf(old)
    .map(([key]) => key)
    .filter((key) => key[0] !== 'imports' && !(key.at(-2) === 'auth' && /^(username|password)$/.test(key.at(-1) ?? '')))
    .filter((key) => [key, ...movedTo(key)].every((each) => valueAt(next, ...each) === undefined))
    .map(keyText);
}

/** Under 1.x, an import that sets one key of the CRI plugin replaces all of its settings, the registries' among them. */
function dropIns(
  found: Containerd,
  is1x: boolean,
  discard: readonly string[],
): Pick<OwnConfig, 'patterns' | 'warnings'> {
  const objection = (path: string): string | false =>
    found.importable.has(path)
      ? is1x &&
        [CRI_1X, 'cri'].some((name) => name in tableAt(found.importable.get(path), 'plugins')) &&
        'under containerd 1.x it would replace every setting of the CRI plugin. Put its settings in containerd_extra_config'
      : 'it is not TOML';
  const all = [...found.texts.keys()].filter((path) => path.startsWith(`${DROP_IN_DIR}/`) && path.endsWith('.toml'));
  const wanted = all.filter((path) => !discard.includes(path));
  const sound = wanted.filter((path) => !objection(path));
  // A file that is named must exist, or containerd does not start. A pattern may match nothing.
  const patterns =
    is1x || sound.length < all.length ? sound.map((path) => path.replace(/toml$/, '*toml')) : [`${DROP_IN_DIR}/*.toml`];
  return {
    patterns: sound.length > 0 ? patterns : [],
    warnings: wanted.flatMap((path) => (objection(path) ? [`${path} is not imported: ${objection(path)}.`] : [])),
  };
}
