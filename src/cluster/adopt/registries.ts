// From how a node reaches its registries to entries of the setting `registries`.
import { isDeepStrictEqual } from 'node:util';
import type { Dict, Value } from '../../document/value.js';
import { credentialsIn, loginsIn } from '../containerd/keys.js';
import { hostOfUrl, type Route } from '../containerd/routes.js';
import { tableAt, textsAt } from '../containerd/toml.js';
import type { Containerd } from '../observe/containerd.js';
import { textAt, valueAt } from '../observe/documents.js';
import { k3sMirrorUrl } from '../plan/k3s-registries.js';
import { withoutEmpty } from '../plan/merge.js';
import { ANY_REGISTRY, DOCKER_HUB, type RegistryEntry, registryFaults, serverOf } from '../settings/registries.js';
import { declarable, type Needs } from './needs.js';

/** The texts of files, by their paths. */
type Files = ReadonlyMap<string, string>;

/** The entries so far, and for each what the node has that it cannot say. */
class Entries {
  readonly byHost = new Map<string, Dict>();
  private readonly unsaid = new Map<string, Set<string>>();

  constructor(private readonly files: readonly Files[]) {}

  add(host: string, keys: Dict = {}): void {
    this.byHost.set(host, { host, ...this.byHost.get(host), ...withoutEmpty(keys) });
  }

  cannotSay(host: string, what: string): void {
    this.unsaid.set(host, (this.unsaid.get(host) ?? new Set<string>()).add(what));
  }

  login(host: string, { username, password }: { username: string; password: string }): void {
    if (username && password) this.add(host, { username, password });
    else this.cannotSay(host, 'a login that is not a name and a password');
  }

  /** `client` names a certificate and its key, or one file with both. */
  trust(host: string, cas: readonly string[], client: readonly string[], skip_verify: boolean): Dict {
    const blocks = (kind: string, paths: readonly string[]): string => {
      const text = paths.flatMap((path) => this.files.map((files) => files.get(path) ?? '')).join('\n');
      const found = new Set(text.match(new RegExp(`-----BEGIN ${kind}-----[^]*?-----END ${kind}-----`, 'g')));
      if (paths.length > 0 && found.size === 0) this.cannotSay(host, `${paths.join(' and ')}, which could not be read`);
      return [...found].map((block) => `${block.replaceAll('\r', '')}\n`).join('');
    };
    const [client_cert, client_key] = [blocks('CERTIFICATE', client), blocks('[A-Z ]*PRIVATE KEY', client)];
    const ca = cas.map((path) => blocks('CERTIFICATE', [path])).join('');
    return withoutEmpty({ ca, ...(client_cert && client_key && { client_cert, client_key }), skip_verify });
  }

  mirrors(host: string, urls: readonly string[]): void {
    const hasLogin = (url: string): boolean => url.includes('@');
    if (urls.some(hasLogin)) this.cannotSay(host, 'a mirror with a login in its URL');
    this.add(host, { mirrors: urls.filter((url) => !hasLogin(url)) });
  }

  /** An entry that says only a part is for new nodes. The node itself keeps its files. */
  needs(ownContainerd: boolean): Needs {
    const { settings, notes } = declarable({ registries: [...this.byHost.values()] });
    const shaped = (settings.registries ?? []) as RegistryEntry[];
    const faults = registryFaults(shaped, () => undefined, ownContainerd);
    const registries = shaped.filter((_, index) => !faults.some(({ path }) => path[1] === index)) as Dict[];
    const exact = registries.filter(({ host }) => !this.unsaid.has(String(host)));
    return {
      settings: withoutEmpty({ registries }),
      own: exact.length < registries.length ? { registries: exact } : {},
      notes: [
        ...notes,
        ...faults.map(({ path: [, index, key = 'it'], message }) => {
          return `the registry ${shaped[Number(index)]?.host} is left out, since ${key} ${message}`;
        }),
        ...[...this.unsaid].map(
          ([host, what]) => `the registry ${host} has what a new node does not get: ${[...what].join('; ')}`,
        ),
      ],
    };
  }
}

const isPlain = (url: string): boolean => url.startsWith('http:');

const isItself = (host: string, url: string): boolean =>
  [host, serverOf(host)].includes(url.replace(/^https?:\/\/|\/v2$/g, ''));

const SAID = ['server', 'host', 'ca', 'client', 'skip_verify', 'capabilities', 'override_path'];

interface Endpoint {
  readonly url: string;
  readonly trust: Dict;
}

/** One table of hosts.toml. tsplay takes a path as the API's own exactly if it has /v2/ in it. */
function endpointOf(entries: Entries, host: string, written: string, table: Value): Endpoint {
  const url = (/^https?:\/\//.test(written) ? written : `https://${written}`).replace(/\/+$/, '');
  const [client, another] = [valueAt(table, 'client') ?? []].flat();
  const capabilities = textsAt(table, 'capabilities');
  const [isExact, hasApiPath] = [valueAt(table, 'override_path') === true, /[^/]\/v2(\/|$)/.test(url)];
  const unsaid = [
    ...Object.keys(tableAt(table)).filter((key) => !SAID.includes(key)),
    ...(another ? ['a second client certificate'] : []),
    ...(capabilities.length > 0 && !capabilities.includes('resolve') ? ['capabilities without "resolve"'] : []),
    ...(isExact && !hasApiPath ? ['override_path on a path without /v2'] : []),
  ];
  for (const what of unsaid) entries.cannotSay(host, what);
  return {
    url: hasApiPath && !isExact && !url.endsWith('/v2') ? `${url}/v2` : url,
    trust: entries.trust(host, textsAt(table, 'ca'), textsAt(client), valueAt(table, 'skip_verify') === true),
  };
}

/** Returns the mirrors. */
function takeRoute(entries: Entries, host: string, { table }: Route, ours: boolean): Endpoint[] {
  const mirrors = Object.entries(tableAt(table, 'host')).map(([url, each]) => endpointOf(entries, host, url, each));
  let server = endpointOf(entries, host, textAt(table, 'server') || serverOf(host), table);
  const last = mirrors.at(-1);
  if (!isItself(host, server.url)) {
    entries.cannotSay(host, 'a server that takes the place of the registry, which is declared as its last mirror');
    mirrors.push(server);
    server = { url: '', trust: {} };
  } else if (last && isItself(host, last.url) && !ours) {
    // Many files name the registry again as its own last mirror, only to say how it is trusted.
    mirrors.pop();
    server = { url: last.url, trust: { ...server.trust, ...last.trust } };
  }
  entries.add(host, { plain_http: isPlain(server.url), ...server.trust });
  entries.mirrors(
    host,
    mirrors.map(({ url }) => url),
  );
  return mirrors.filter(({ url }) => !url.includes('@'));
}

/** `keys` are the private keys of client certificates. */
export function containerdRegistries({ config, routes, certificates, files }: Containerd, keys: Files): Needs {
  const entries = new Entries([certificates, keys]);
  for (const [server, login] of loginsIn(config ?? {})) {
    const isHub = server === DOCKER_HUB.server && (routes.has(DOCKER_HUB.name) || !routes.has(server));
    if ([DOCKER_HUB.name, DOCKER_HUB.oldName].includes(server))
      entries.cannotSay(server, `a login that containerd never uses, since it looks for ${DOCKER_HUB.server}`);
    else entries.login(isHub ? DOCKER_HUB.name : server, login);
  }
  const mirrors = [...routes].flatMap(([host, route]) =>
    takeRoute(entries, host, route, files.get(route.path)?.ours === true).map((mirror) => ({ host, ...mirror })),
  );
  // A mirror is trusted as the entry for its own host says, so it gets one if it has none.
  const trusted = new Set(routes.keys());
  for (const { host, url, trust } of mirrors) {
    const name = hostOfUrl(url);
    if (!trusted.has(name) && Object.keys(trust).length > 0) {
      trusted.add(name);
      entries.add(name, { mirror_only: true, plain_http: isPlain(url), ...trust });
    }
    const { ca = '', client_cert = '', client_key = '', skip_verify = false } = entries.byHost.get(name) ?? {};
    if (!isDeepStrictEqual(withoutEmpty({ ca, client_cert, client_key, skip_verify }), trust))
      entries.cannotSay(host, `TLS settings for the mirror ${name} that are not that host's own`);
  }
  return entries.needs(true);
}

/** `document` is the registries.yaml of k3s or k8e with each scalar as written, since a password may look like a number. */
export function k3sRegistries(document: Dict, files: Files): Needs {
  const entries = new Entries([files]);
  const hostOf = (name: string): string => (name === '*' ? ANY_REGISTRY : name);
  for (const [name, config] of Object.entries(tableAt(document, 'configs'))) {
    const [auth, tls] = [tableAt(config, 'auth'), tableAt(config, 'tls')];
    const paths = (...keys: string[]): string[] => keys.flatMap((key) => textAt(tls, key) || []);
    entries.add(hostOf(name));
    if (Object.keys(auth).length > 0) entries.login(hostOf(name), credentialsIn(auth));
    const trust = entries.trust(
      hostOf(name),
      paths('ca_file'),
      paths('cert_file', 'key_file'),
      /^(true|y|yes|on)$/i.test(textAt(tls, 'insecure_skip_verify')),
    );
    entries.add(hostOf(name), trust);
  }
  for (const [name, mirror] of Object.entries(tableAt(document, 'mirrors'))) {
    const urls = textsAt(mirror, 'endpoint').filter(Boolean);
    const plain_http = urls.at(-1) === `http://${name}`;
    entries.add(hostOf(name), { plain_http });
    entries.mirrors(hostOf(name), plain_http ? urls.slice(0, -1) : urls);
    if (urls.some((url) => url.includes('://') && k3sMirrorUrl(url) !== url))
      entries.cannotSay(hostOf(name), 'a mirror whose API is not under /v2');
    if (Object.keys(tableAt(mirror, 'rewrite')).length > 0) entries.cannotSay(hostOf(name), 'rewrite');
  }
  return entries.needs(false);
}
