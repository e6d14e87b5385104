// What the inventory declares about config.toml, key by key.
import type { Dict, Value } from '../../document/value.js';
import { CERTS_DIR } from '../host-paths.js';
import { type ContainerdSettings, mainRuntime } from '../observe/containerd.js';
import type { Settings } from '../settings/groups.js';
import { type Registry, serverOf } from '../settings/registries.js';
import { isBefore } from '../version.js';
import { criKeys, formatOf, loginsIn } from './keys.js';
import type { Assignment } from './shared.js';
import { type Key, keyText, leavesOf, tableAt, tomlIn } from './toml.js';

export interface Wish extends Assignment {
  readonly setting: keyof Settings;
  /** Set for one of the settings that a member keeps, with its value in the setting's own words. */
  readonly kept?: { readonly name: keyof ContainerdSettings; readonly value: string };
}

export const KEPT = [
  'root',
  'state',
  'snapshotter',
  'cgroup_driver',
  'cni_bin_dir',
  'cni_conf_dir',
  'sandbox_image',
] as const;

/** `config` gives the format, and the spellings that it already uses. */
export function keptWish(name: keyof ContainerdSettings, value: string, config: Dict, version: string): Wish {
  const keys = criKeys(formatOf(config));
  const options = [...keys.runtimes, mainRuntime(config), 'options'];
  const systemd = Object.keys(tableAt(config, ...options)).find((each) => /^systemdcgroup$/i.test(each));
  const listsFolders = formatOf(config) >= 3 && !isBefore(version, '2.1') && !tableAt(config, ...keys.cni).bin_dir;
  const places: Record<keyof ContainerdSettings, [Key, Value]> = {
    root: [['root'], value],
    state: [['state'], value],
    snapshotter: [keys.snapshotter, value],
    cgroup_driver: [[...options, systemd ?? 'SystemdCgroup'], value === 'systemd'],
    cni_bin_dir: listsFolders ? [[...keys.cni, 'bin_dirs'], [value]] : [[...keys.cni, 'bin_dir'], value],
    cni_conf_dir: [[...keys.cni, 'conf_dir'], value],
    sandbox_image: [keys.sandbox_image, value],
  };
  const [key, written] = places[name];
  return { setting: `containerd_${name}`, key, value: written, kept: { name, value } };
}

export function runtimeWishes(settings: Settings, format: number): Wish[] {
  const keys = criKeys(format);
  const { container_runtimes, containerd_default_runtime: name } = settings;
  return [
    ...wishesIn('container_runtimes', container_runtimes, keys.runtimes),
    ...(name ? [{ setting: 'containerd_default_runtime', key: keys.default_runtime, value: name } as const] : []),
  ];
}

export function certsDirWish(format: number): Wish {
  return { setting: 'registries', key: [...criKeys(format).registry, 'config_path'], value: CERTS_DIR };
}

/** A login that `config` has already, in whatever spelling, is no wish. `containerd_extra_config` beats all others. */
export function wishesFor(settings: Settings, registries: readonly Registry[], config: Dict, version: string): Wish[] {
  const format = formatOf(config);
  const known = loginsIn(config);
  const logins = registries.flatMap(({ host, username, password }) => {
    const login = known.get(serverOf(host));
    const key = [...criKeys(format).registry, ...(login?.key ?? ['configs', serverOf(host), 'auth'])];
    const isThere = !username || (login?.username === username && login.password === password);
    return isThere ? [] : wishesIn('registries', { username, password }, key);
  });
  const all = [
    ...KEPT.flatMap((name) => {
      const value = settings[`containerd_${name}`];
      return value ? [keptWish(name, value, config, version)] : [];
    }),
    ...runtimeWishes(settings, format),
    ...logins,
    ...wishesIn('containerd_extra_config', tomlIn(settings.containerd_extra_config) as Dict, []),
  ];
  return [...new Map(all.map((wish) => [keyText(wish.key), wish])).values()];
}

function wishesIn(setting: keyof Settings, table: Dict, above: Key): Wish[] {
  return leavesOf(table, above).map(([key, value]) => ({ setting, key, value }));
}
