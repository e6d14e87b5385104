// A member's config.toml that someone else wrote: the inventory's keys are set in it, and all others stay.
import { posix } from 'node:path';
import { globPattern } from '../../document/glob.js';
import type { Dict } from '../../document/value.js';
import { CERTS_DIR } from '../host-paths.js';
import type { Containerd, ContainerdSettings } from '../observe/containerd.js';
import { textAt, valueAt } from '../observe/documents.js';
import type { Declared } from '../settings/declared.js';
import { isBefore } from '../version.js';
import type { HostsPlan } from './hosts.js';
import { type Imported, importsOf, withImports } from './imports.js';
import { isSecretKey, runs, satisfies } from './judge.js';
import { CRI_IMAGES, criKeys, formatOf, registryTable } from './keys.js';
import { cgroupWishes, runtimeDefaults } from './runtimes.js';
import { recordIn, type Shared, share, theirPart } from './shared.js';
import { tableAt, textsAt, tomlIn, without, withValue } from './toml.js';
import { certsDirWish, keptWish, type Wish, wishesFor } from './wishes.js';

export interface SharedConfig extends Shared {
  readonly wishes: readonly Wish[];
  readonly imports: readonly Imported[];
  /** Why it cannot be kept under the version that is to run. */
  readonly obstacles: readonly string[];
  readonly warnings: readonly string[];
}

export interface ConfigSituation {
  readonly declared: Declared;
  readonly found: Containerd;
  readonly version: string;
  readonly wanted: ContainerdSettings;
  readonly hosts: HostsPlan;
}

const STRANDING = ['root', 'state', 'snapshotter', 'cgroup_driver'] as const;

/** The file must be TOML. */
export function shareConfig({ declared, found, version, wanted, hosts }: ConfigSituation): SharedConfig {
  const { settings, registries } = declared;
  const { configPath: path } = found;
  const is1x = isBefore(version, '2.0');
  const text = found.texts.get(path) ?? '';
  const now = { table: tomlIn(text) as Dict, record: recordIn(text, path) };
  const start = withFormat(withoutImports(theirPart(now.table, now.record), found, settings.containerd_discard), is1x);
  const imports = importsOf(path, start, found.importable);
  const effective = withImports(start, imports, is1x);
  const declaredWishes = wishesFor(settings, registries, effective, version);

  // A default counts as long as it is not tsplay's own key that shows in its place.
  const holds = (wish: Wish): boolean => {
    if (wish.kept) return runs(wish, found);
    const value = valueAt(effective, ...wish.key);
    if (value !== undefined) return satisfies(value, wish);
    const isDefault = valueAt(found.config, ...wish.key) === undefined;
    return isDefault && !isSecretKey(wish.key) && wish.key[0] !== 'imports' && runs(wish, found);
  };
  // What the process runs with is pinned where the file has been edited since, as a restart would strand its pods.
  const pinned = STRANDING.filter(
    (name) => !settings[`containerd_${name}`] && found.settings[name] !== found.configured[name],
  );
  const missing = [
    ...pinned.map((name) => keptWish(name, wanted[name], effective, version)),
    ...declaredWishes.filter((wish) => !holds(wish)),
  ];
  const lasting = [
    ...runtimeDefaults(missing, effective, wanted.cgroup_driver),
    ...missing.filter(({ kept }) => kept),
  ].reduce((table, { key, value }) => withValue(table, key, value), start);
  const theirs = hosts.usesCertsDir ? withCertsDirFirst(lasting, found.roots, version) : lasting;
  const ours = [...missing, ...cgroupWishes(missing, effective, wanted.cgroup_driver)]
    .filter(({ kept }) => !kept)
    .map(({ key, value }) => ({
      key,
      value: key[0] === 'imports' ? [...new Set([...textsAt(theirs, 'imports'), ...textsAt(value)])] : value,
    }));
  const shared = share(theirs, ours, { ...now, table: withFormat(now.table, is1x) });
  return {
    ...shared,
    wishes: [...declaredWishes, ...(hosts.usesCertsDir ? [certsDirWish(formatOf(start))] : [])],
    imports,
    warnings: pinned.map(
      (name) =>
        `${path} gives ${found.configured[name]} for containerd's ${name}, but it runs with ${wanted[name]}, and keeps that. To change it, drain the node and set containerd_${name}.`,
    ),
    obstacles: version === found.program?.version ? [] : obstacles(withImports(shared.table, imports, is1x), version),
  };
}

/** A file that names no plugin means the same in every format. */
function withFormat(config: Dict, is1x: boolean): Dict {
  const isBound = ['version', 'plugins', 'disabled_plugins', 'required_plugins'].some((key) => key in config);
  return isBound ? config : { version: is1x ? 2 : 3, ...config };
}

/** A pattern that matches a discarded file gives way to the other files that it matches. */
function withoutImports(config: Dict, found: Containerd, discard: readonly string[]): Dict {
  const patterns = textsAt(config, 'imports');
  const rest = patterns.flatMap((pattern) => {
    const matching = globPattern(posix.resolve(posix.dirname(found.configPath), pattern));
    if (!discard.some((path) => matching.test(path))) return [pattern];
    return [...found.importable.keys()].filter((path) => matching.test(path) && !discard.includes(path)).sort();
  });
  return patterns.length > 0 ? { ...config, imports: rest } : config;
}

/** containerd does not start with both certs.d and inline mirrors or TLS settings. */
function withCertsDirFirst(config: Dict, roots: readonly string[], version: string): Dict {
  if (roots[0] === CERTS_DIR) return config;
  const { registry } = criKeys(formatOf(config));
  const inline = [
    ['mirrors'],
    ...Object.keys(tableAt(registryTable(config), 'configs')).map((host) => ['configs', host, 'tls']),
  ];
  const rest = inline.reduce((table, key) => without(table, [...registry, ...key]), config);
  const all = [...new Set([CERTS_DIR, ...roots])];
  const result = withValue(rest, [...registry, 'config_path'], all.join(':'));
  // From 2.1, pulls go through a service that takes a list for the name of one folder.
  return all.length > 1 && !isBefore(version, '2.1')
    ? withValue(result, ['plugins', CRI_IMAGES, 'use_local_image_pull'], true)
    : result;
}

function obstacles(config: Dict, version: string): string[] {
  const format = formatOf(config);
  const keys = criKeys(format);
  const [oldest, newest] = isBefore(version, '2.0')
    ? [1, 2]
    : [2, isBefore(version, '2.3') ? 3 : Number.POSITIVE_INFINITY];
  const removed = Object.keys(tableAt(config, ...keys.runtimes)).filter((name) =>
    /^io\.containerd\.(runc\.v1|runtime\.v1\.linux)$/.test(textAt(config, ...keys.runtimes, name, 'runtime_type')),
  );
  return [
    ...(format < oldest || format > newest ? [`it is of format ${format}`] : []),
    ...(oldest > 1 ? removed.map((name) => `its runtime ${name} is of a type that 2.0 removed`) : []),
    ...(oldest > 1 && textAt(config, ...keys.snapshotter) === 'aufs' ? ['2.0 removed its snapshotter, aufs'] : []),
  ];
}
