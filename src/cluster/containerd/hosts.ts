// The registries' hosts.toml on a member: the inventory's part is laid over what others have set up.
import { posix } from 'node:path';
import type { Dict, Value } from '../../document/value.js';
import { certificatesIn } from '../certificates.js';
import { CERTS_DIR } from '../host-paths.js';
import type { Containerd } from '../observe/containerd.js';
import { textAt } from '../observe/documents.js';
import { hostsTomlOf, mirrorTable, trustOf } from '../plan/certs-dir.js';
import { mirrorsOf } from '../plan/mirrors.js';
import { ANY_REGISTRY, isRegistryHost, type Registry, serverOf } from '../settings/registries.js';
import { hostOfUrl, PULL, type Route } from './routes.js';
import { type Assignment, isShared, recordIn, type Shared, share, theirPart } from './shared.js';
import { type Key, tableAt, textsAt, withValue } from './toml.js';

export interface HostsPlan {
  /** The entries whose hosts.toml is tsplay's alone. */
  readonly own: readonly Registry[];
  /** By path, those that hold something of tsplay's or are to be written. */
  readonly shared: ReadonlyMap<string, Shared>;
  /** Whether containerd must look in certs.d first. What config.toml says of the registries then moves there. */
  readonly usesCertsDir: boolean;
  readonly refusals: readonly string[];
}

export interface HostsSituation {
  readonly registries: readonly Registry[];
  readonly found: Containerd;
  readonly discard: readonly string[];
  /** Whether config.toml is someone else's. Only then is an entry that asks for nothing given no file. */
  readonly sharesConfig: boolean;
  /** Whether the new containerd would ignore `configs.HOST.tls`, which the running one reads. */
  readonly losesInlineTls: boolean;
}

export function planHosts({ registries, found, discard, sharesConfig, losesInlineTls }: HostsSituation): HostsPlan {
  const isOurs = (path: string): boolean => found.files.get(path)?.ours === true;
  const routes = new Map(
    [...found.routes].filter(([, { path }]) => (path ? !isOurs(path) && !discard.includes(path) : sharesConfig)),
  );
  const textOf = (route: Route): string => found.texts.get(route.path) ?? '';
  const theirs = (route: Route): Dict => theirPart(route.table, recordIn(textOf(route), route.path));
  const own: Registry[] = [];
  const refusals: string[] = [];
  const wanted = new Map<string, { route: Route; ours: Assignment[] }>();
  for (const entry of registries.filter(({ mirror_only }) => !mirror_only)) {
    const path = hostsTomlOf(entry.host);
    // A folder of its own hides _default, so a new one starts from that.
    const route =
      isOurs(path) || discard.includes(path) ? undefined : (routes.get(entry.host) ?? routes.get(ANY_REGISTRY));
    const ours = assignments(entry, registries, route ? theirs(route) : {}, found.certificates);
    if (route?.fault && ours.length > 0)
      refusals.push(`${route.path} cannot be kept, since ${route.fault}: repair it, or name it in containerd_discard`);
    else if (route && ours.length > 0) wanted.set(entry.host, { route, ours });
    else if (!route && (ours.length > 0 || !sharesConfig || isOurs(path) || discard.includes(path))) own.push(entry);
  }
  const usesCertsDir = own.length + wanted.size > 0 || (losesInlineTls && found.roots.length === 0);
  const movesInline = usesCertsDir && sharesConfig && found.roots.length === 0;
  for (const [host, route] of routes) {
    const isTakenOver = wanted.has(host) || own.some((entry) => entry.host === host);
    if (isTakenOver || !(movesInline || isShared(textOf(route)))) continue;
    if (isRegistryHost(host)) wanted.set(host, { route, ours: [] });
    else
      refusals.push(
        `${found.configPath} has mirrors for ${JSON.stringify(host)}, which cannot move to certs.d since that is no host: take them out`,
      );
  }
  const shared = [...wanted].map(([host, { route, ours }]) => {
    const staysInPlace = route === routes.get(host) && posix.dirname(posix.dirname(route.path)) === CERTS_DIR;
    const path = staysInPlace ? route.path : hostsTomlOf(host);
    const old = found.texts.get(path);
    // Without this table, containerd 1.6 ignores the whole file.
    const whole = (table: Dict): Dict => ({ ...table, host: tableAt(table, 'host') });
    const now = staysInPlace && old !== undefined ? { table: whole(route.table), record: recordIn(old, path) } : null;
    return [path, share(whole(theirs(route)), ours, now)] as const;
  });
  return { own, shared: new Map(shared), usesCertsDir, refusals };
}

const normalUrl = (url: string): string =>
  (url.includes('://') ? url : `https://${url}`).replace(/(\/v2)?\/?$/, '').replace(/^(https:\/\/[^/]+):443\b/, '$1');

/** What must be set in `theirs` for it to do what the entry declares. Nothing, if it does so already. */
function assignments(
  entry: Registry,
  registries: readonly Registry[],
  theirs: Dict,
  certificates: ReadonlyMap<string, string>,
): Assignment[] {
  const server = serverOf(entry.host);
  const mirrors = mirrorsOf(entry, registries);
  const tables = tableAt(theirs, 'host');
  const nameOf = (url: string): string => Object.keys(tables).find((name) => normalUrl(name) === normalUrl(url)) ?? url;
  const names = mirrors.map(({ url }) => nameOf(url));
  // Kubespray, for one, gives the registry itself a table like a mirror's.
  const itself = Object.keys(tables).find((name) => hostOfUrl(normalUrl(name)) === hostOfUrl(normalUrl(server)));
  const order = Object.keys(tables).filter((name) => name !== itself || names.includes(name));
  const first = mirrors.map((mirror) => {
    const { has_api_path } = mirrorTable(mirror);
    return [
      nameOf(mirror.url),
      tables[nameOf(mirror.url)] ?? { capabilities: PULL, ...(has_api_path && { override_path: true }) },
    ];
  });
  const reordered = names.every((name, index) => order[index] === name)
    ? []
    : [{ key: ['host'], value: { ...Object.fromEntries(first), ...tables } as Value }];
  const table = reordered.reduce((below, { key, value }) => withValue(below, key, value), theirs);
  const isHttp = [itself, textAt(theirs, 'server')].some((url) => url?.startsWith('http://'));
  const trust = (declared: Registry | undefined, key: Key): Assignment[] =>
    declared
      ? trustAssignments(declared, tableAt(table, ...key), certificates).map(([name, value]) => ({
          key: [...key, name],
          value,
        }))
      : [];
  return [
    ...reordered,
    ...(entry.plain_http && !isHttp ? [{ key: ['server'], value: `http://${server}` }] : []),
    ...mirrors.flatMap((mirror) => trust(mirror.entry, ['host', nameOf(mirror.url)])),
    ...(itself && names.includes(itself) ? [] : trust(entry, itself ? ['host', itself] : [])),
  ];
}

function trustAssignments(
  entry: Registry,
  endpoint: Dict,
  certificates: ReadonlyMap<string, string>,
): [string, Value][] {
  const prints = (pem: string): string =>
    [...new Set(certificatesIn(pem)?.map((each) => each.fingerprint256))].sort().join();
  const inFiles = (paths: readonly string[]): string =>
    prints(paths.map((path) => certificates.get(path) ?? '').join('\n'));
  const clients = [endpoint.client ?? []].flat().flatMap((pair) => textsAt([pair].flat()[0]));
  const holds: Readonly<Record<string, boolean>> = {
    ca: inFiles(textsAt(endpoint, 'ca')) === prints(entry.ca),
    client: clients.some((path) => inFiles([path]) === prints(entry.client_cert)),
    skip_verify: endpoint.skip_verify === true,
  };
  // A declared CA would not be used while certificates go unchecked.
  const unchecked = entry.ca && !entry.skip_verify && endpoint.skip_verify === true;
  return [
    ...Object.entries(trustOf(entry)).filter(([name]) => !holds[name]),
    ...(unchecked ? [['skip_verify', false] as [string, Value]] : []),
  ];
}
