// How containerd reaches each registry, wherever it was told: in hosts.toml, by loose certificates, or in config.toml.
import { posix } from 'node:path';
import { type Dict, isDict, type Value } from '../../document/value.js';
import { textAt, valueAt } from '../observe/documents.js';
import { withoutEmpty } from '../plan/merge.js';
import { ANY_REGISTRY, DOCKER_HUB, serverOf } from '../settings/registries.js';
import { tableAt, textsAt, tomlIn } from './toml.js';

export interface Route {
  /** Its hosts.toml, which need not exist. Empty if it stands in config.toml. */
  readonly path: string;
  /** As in hosts.toml, with the files' full paths. */
  readonly table: Dict;
  /** Why its hosts.toml is not TOML. containerd then passes it over. */
  readonly fault?: string;
}

export const PULL = ['pull', 'resolve'];

export const hostOfUrl = (url: string): string => url.replace(/^\w+:\/\//, '').replace(/\/.*/, '');

/** `texts` has each hosts.toml and `names` each other file, by path. The first root that has a registry's folder counts. */
export function routesInFolders(
  roots: readonly string[],
  texts: ReadonlyMap<string, string>,
  names: readonly string[],
): Map<string, Route> {
  const folders = [...new Set([...texts.keys(), ...names].map((path) => posix.dirname(path)))];
  // containerd looks for host_5000_ before host:5000.
  const ordered = roots.flatMap((root) =>
    folders
      .filter((folder) => posix.dirname(folder) === root)
      .sort((one, other) => Number(other.endsWith('_')) - Number(one.endsWith('_'))),
  );
  const routes = new Map<string, Route>();
  for (const folder of ordered) {
    const host = posix.basename(folder).replace(/_(\d+)_$/, ':$1');
    const path = `${folder}/hosts.toml`;
    const table = tomlIn(texts.get(path) ?? '');
    const loose = looseFiles(names.filter((name) => posix.dirname(name) === folder));
    if (routes.has(host)) continue;
    if (typeof table === 'string') routes.set(host, { path, table: loose, fault: table });
    else routes.set(host, { path, table: texts.get(path) ? withFullPaths(table, folder) : loose });
  }
  return routes;
}

/** What containerd takes from a folder that has no hosts.toml. */
function looseFiles(names: readonly string[]): Dict {
  const pair = (cert: string): string[] => [cert, names.find((name) => name === cert.replace(/cert$/, 'key')) ?? ''];
  return withoutEmpty({
    ca: names.filter((name) => name.endsWith('.crt')),
    client: names.filter((name) => name.endsWith('.cert')).map(pair),
  });
}

export function withFullPaths(table: Dict, folder: string): Dict {
  const full = (value: Value): Value =>
    Array.isArray(value) ? value.map(full) : typeof value === 'string' && value ? posix.resolve(folder, value) : value;
  const endpoint = (each: Value): Value =>
    isDict(each)
      ? Object.fromEntries(
          Object.entries(each).map(([key, value]) => [key, /^(ca|client)$/.test(key) ? full(value) : value]),
        )
      : each;
  const mirrors = Object.entries(tableAt(table, 'host')).map(([url, each]) => [url, endpoint(each)]);
  return { ...(endpoint(table) as Dict), ...(mirrors.length > 0 && { host: Object.fromEntries(mirrors) }) };
}

/** From `mirrors` and `configs.HOST.tls` in the registries' table of config.toml. */
export function inlineRoutes(registry: Dict): Map<string, Route> {
  const mirrors = tableAt(registry, 'mirrors');
  const trustOf = (host: string): Dict => {
    const tls = tableAt(registry, 'configs', host, 'tls');
    const cert = textAt(tls, 'cert_file');
    return withoutEmpty({
      ca: textAt(tls, 'ca_file'),
      client: cert ? [[cert, textAt(tls, 'key_file')]] : [],
      skip_verify: tls.insecure_skip_verify === true,
    });
  };
  const routeOf = (host: string): Route => {
    const endpoints = textsAt(valueAt(mirrors, host) ?? valueAt(mirrors, '*'), 'endpoint').map(withScheme);
    const last = endpoints.at(-1) ?? '';
    // The registry itself is tried last, unless it is among its endpoints.
    const endsWithItself = host !== '*' && hostOfUrl(last) === serverOf(host) && !hasPath(last);
    const tables = endpoints
      .slice(0, endsWithItself ? -1 : undefined)
      .map((url) => [
        url,
        { capabilities: PULL, ...(hasPath(url) && { override_path: true }), ...trustOf(hostOfUrl(url)) },
      ]);
    const itself =
      host === '*' ? {} : { server: endsWithItself ? last : withScheme(serverOf(host)), ...trustOf(serverOf(host)) };
    return { path: '', table: { ...itself, host: Object.fromEntries(tables) } };
  };
  const trusted = Object.keys(tableAt(registry, 'configs'))
    .filter((host) => Object.keys(trustOf(host)).length > 0)
    .map((host) => (host === DOCKER_HUB.server ? DOCKER_HUB.name : host));
  return new Map(
    [...Object.keys(mirrors), ...trusted].map((host) => [host === '*' ? ANY_REGISTRY : host, routeOf(host)]),
  );
}

const hasPath = (url: string): boolean => /^\w+:\/\/[^/]+\/./.test(url);

function withScheme(endpoint: string): string {
  if (endpoint.includes('://')) return endpoint;
  return `${/^(localhost|127\.[\d.]+|\[::1\])(:|\/|$)/.test(endpoint) ? 'http' : 'https'}://${endpoint}`;
}
