// What containerd is told about the registries: a folder for each under certs.d, and the logins in config.toml.
import { posix } from 'node:path';
import type { Dict } from '../../document/value.js';
import type { Shared } from '../containerd/shared.js';
import { CERTS_DIR } from '../host-paths.js';
import type { Stamps } from '../observe/stamps.js';
import { ANY_REGISTRY, PEM_KINDS, type Registry, serverOf } from '../settings/registries.js';
import { type Mirror, mirrorsOf } from './mirrors.js';
import type { Refusal } from './model.js';
import type { RuntimeFile } from './runtime-files.js';

const PEM_FILES = { ca: 'tsplay-ca.crt', client_cert: 'tsplay-client.cert', client_key: 'tsplay-client.key' };

const pemPath = (host: string, kind: keyof typeof PEM_FILES): string => `${CERTS_DIR}/${host}/${PEM_FILES[kind]}`;

export const hostsTomlOf = (host: string): string => `${CERTS_DIR}/${host}/hosts.toml`;

export type RegistriesPlan = {
  /** The folders under certs.d that are written to. */
  readonly folders: string[];
  /** The hosts that get a hosts.toml, a CA or a client certificate. Loops go over these, never over keys. */
  readonly hosts: string[];
  readonly with_ca: string[];
  readonly with_client: string[];
  /** The paths of someone else's hosts.toml that change. */
  readonly shared: string[];
  readonly by_host: Record<string, Registry & { server: string; trust: Dict; tables: MirrorTable[] }>;
  readonly logins: { server: string; username: string; password: string }[];
};

type MirrorTable = { readonly url: string; readonly has_api_path: boolean; readonly trust: Dict };

/** The keys of hosts.toml that say how to trust a host. */
export function trustOf(entry: Registry | undefined): Dict {
  if (!entry) return {};
  const { host } = entry;
  return {
    ...(entry.ca && { ca: pemPath(host, 'ca') }),
    ...(entry.client_cert && { client: [[pemPath(host, 'client_cert'), pemPath(host, 'client_key')]] }),
    ...(entry.skip_verify && { skip_verify: true }),
  };
}

export function mirrorTable({ url, entry }: Mirror): MirrorTable {
  return { url, has_api_path: /[^/]\/v2\/./.test(url), trust: trustOf(entry) };
}

export function planRegistries(
  registries: readonly Registry[],
  { own, shared }: { own: readonly Registry[]; shared: ReadonlyMap<string, Shared> },
): { plan: RegistriesPlan; files: RuntimeFile[] } {
  const folder = (entry: Registry): RegistriesPlan['by_host'][string] => ({
    ...entry,
    server: entry.host === ANY_REGISTRY ? '' : `${entry.plain_http ? 'http' : 'https'}://${serverOf(entry.host)}`,
    trust: trustOf(entry),
    tables: mirrorsOf(entry, registries).map(mirrorTable),
  });
  const logins = registries.flatMap(({ host, username, password }) =>
    username ? [{ server: serverOf(host), username, password }] : [],
  );
  const inUse = JSON.stringify([
    own.map(folder).map(({ trust, tables }) => [trust, tables]),
    [...shared.values()].map(({ table }) => table),
  ]);
  const pems = registries.flatMap(({ host: item }) =>
    PEM_KINDS.filter((kind) => inUse.includes(JSON.stringify(pemPath(item, kind)))).map((kind) => ({
      path: pemPath(item, kind),
      template: 'pem.hbs',
      mode: kind === 'client_key' ? '600' : '644',
      vars: { item, pem_kind: kind },
    })),
  );
  const having = (kind: string): string[] =>
    pems.filter(({ vars }) => vars.pem_kind === kind).map(({ vars }) => vars.item);
  const files = [
    ...pems,
    ...own.map(({ host: item }) => ({
      path: hostsTomlOf(item),
      template: 'hosts.toml.hbs',
      mode: '644',
      vars: { item },
    })),
  ];
  const changing = [...shared].flatMap(([path, { text }]) => (text === null ? [] : [path]));
  return {
    files,
    plan: {
      folders: [...new Set([...files.map(({ path }) => path), ...changing].map((path) => posix.dirname(path)))],
      hosts: own.map(({ host }) => host),
      with_ca: having('ca'),
      with_client: having('client_cert'),
      shared: changing,
      by_host: Object.fromEntries(registries.map((entry) => [entry.host, folder(entry)])),
      logins: [...new Map(logins.map((login) => [login.server, login])).values()],
    },
  };
}

/** containerd looks in certs.d/host_5000_ before certs.d/host:5000. */
export function hiddenRegistries(registries: readonly Registry[], found: Stamps): Refusal[] {
  return registries
    .map(({ host }) => `${CERTS_DIR}/${host.replace(/:(\d+)$/, '_$1_')}/hosts.toml`)
    .filter((path) => path.endsWith('_/hosts.toml') && found.get(path)?.ours === false)
    .map((path) => ({
      message: `containerd would use ${path}, which tsplay did not write, in place of the declared registry: move its folder out of certs.d`,
    }));
}
