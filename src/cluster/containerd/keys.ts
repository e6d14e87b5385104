// Where each format of config.toml keeps the settings of the CRI plugin.
import { type Dict, isDict, type Value } from '../../document/value.js';
import { textAt, valueAt } from '../observe/documents.js';
import { type Key, tableAt } from './toml.js';

export const CRI_1X = 'io.containerd.grpc.v1.cri';
export const CRI_IMAGES = 'io.containerd.cri.v1.images';
const CRI_RUNTIME = 'io.containerd.cri.v1.runtime';

/** The `version` of a config. One without it is of format 1. */
export function formatOf(config: Dict): number {
  return typeof config.version === 'number' ? config.version : 1;
}

type Part = 'runtimes' | 'default_runtime' | 'cni' | 'registry' | 'snapshotter' | 'sandbox_image';

export function criKeys(format: number): Record<Part, Key> {
  const isSplit = format >= 3;
  const cri = ['plugins', isSplit ? CRI_RUNTIME : format === 2 ? CRI_1X : 'cri'];
  const images = isSplit ? ['plugins', CRI_IMAGES] : cri;
  return {
    runtimes: [...cri, 'containerd', 'runtimes'],
    default_runtime: [...cri, 'containerd', 'default_runtime_name'],
    cni: [...cri, 'cni'],
    registry: [...images, 'registry'],
    snapshotter: isSplit ? [...images, 'snapshotter'] : [...cri, 'containerd', 'snapshotter'],
    sandbox_image: isSplit ? [...images, 'pinned_images', 'sandbox'] : [...cri, 'sandbox_image'],
  };
}

/** The keys to which a newer containerd may move the value of an older format's key. */
export function movedTo(key: Key): Key[] {
  const [first = '', plugin, ...rest] = key;
  if (['grpc', 'ttrpc', 'metrics', 'debug'].includes(first) && plugin) {
    const server = (name: string, field: string): Key => ['plugins', `io.containerd.server.v1.${name}`, field];
    return [
      server(first, plugin),
      server('grpc-tcp', plugin.replace(/^tcp_/, '')),
      ['plugins', 'io.containerd.metrics.v1.grpc-prometheus', plugin],
    ];
  }
  if (first !== 'plugins' || (plugin !== CRI_1X && plugin !== 'cri')) return [];
  const last = rest.at(-1);
  const renamed = last === 'bin_dir' ? 'bin_dirs' : last === 'sandbox_mode' ? 'sandboxer' : undefined;
  return [
    ...[CRI_1X, CRI_RUNTIME, CRI_IMAGES].map((name) => ['plugins', name, ...rest]),
    ...(rest[0] === 'containerd' ? [['plugins', CRI_IMAGES, ...rest.slice(1)]] : []),
    ...(last === 'sandbox_image' ? [criKeys(3).sandbox_image] : []),
    ...(renamed ? [['plugins', CRI_RUNTIME, ...rest.slice(0, -1), renamed]] : []),
  ];
}

export function registryTable(config: Dict): Dict {
  return tableAt(config, ...criKeys(formatOf(config)).registry);
}

export interface Login {
  /** The host that it is sent to. */
  readonly server: string;
  readonly username: string;
  readonly password: string;
  /** The table that holds it, under the registries' table. */
  readonly key: Key;
}

/** By server. As in containerd, the older `auths` beats `configs`. One that has only a token has no name or password. */
export function loginsIn(config: Dict): Map<string, Login> {
  const registry = registryTable(config);
  const places = [
    ...Object.keys(tableAt(registry, 'configs')).map((name) => ['configs', name, 'auth']),
    ...Object.keys(tableAt(registry, 'auths')).map((name) => ['auths', name]),
  ];
  return new Map(
    places.flatMap((key) => {
      const table = valueAt(registry, ...key);
      const server = String(key[1]).replace(/^\w+:\/\/([^/]*).*/, '$1');
      return isDict(table) ? [[server, { server, key, ...credentialsIn(table) }]] : [];
    }),
  );
}

export function credentialsIn(table: Value): { username: string; password: string } {
  if (textAt(table, 'username')) return { username: textAt(table, 'username'), password: textAt(table, 'password') };
  const [username = '', ...password] = Buffer.from(textAt(table, 'auth'), 'base64').toString().split(':');
  return { username, password: password.join(':') };
}
