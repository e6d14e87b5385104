// Kubespray has had four variables for registries. tsplay writes a registry's hosts.toml whole, so a registry with
// something that an entry cannot say is left out whole: a member then keeps the file that it has.
import { type Dict, isDict, type Value } from '../../document/value.js';
import { isAmong, isBlank, listOf, mapping, registryHost, text, texts, truth } from '../../inventory/foreign/forms.js';
import { ANY_REGISTRY, DOCKER_HUB, registryEntry, serverOf } from '../settings/registries.js';
import { type Given, OTHER_FORM, Untranslatable } from './rule.js';

const MIRRORS = 'containerd_registries_mirrors';
const LOGINS = 'containerd_registry_auth';
const OLD_MIRRORS = 'containerd_registries';
const OLD_INSECURE = 'containerd_insecure_registries';

export const REGISTRY_VARIABLES: readonly string[] = [MIRRORS, LOGINS, OLD_MIRRORS, OLD_INSECURE];

/** What one item of a variable says about a registry. */
interface Part {
  readonly path: string;
  readonly host: string;
  /** Its own entry, and those of its mirrors that need one. It throws if entries cannot say it. */
  entries(): Dict[];
}

export function registriesOf(given: Given): Dict[] | undefined {
  const items = (name: string): Dict[] => given.attempt([name], () => given.get(name, listOf(mapping))) ?? [];
  const parts = [
    ...[OLD_MIRRORS, OLD_INSECURE].flatMap((name) => given.attempt([name], () => oldParts(name, given)) ?? []),
    ...items(MIRRORS).map((item, index) => mirrorPart(`${MIRRORS}[${index}]`, item)),
    ...items(LOGINS).map((item, index) => loginPart(`${LOGINS}[${index}]`, item)),
  ];
  const read = parts.map((part) => ({ ...part, found: given.attempt([part.path], () => part.entries().map(checked)) }));
  const kept = new Set(read.flatMap(({ host, found }) => (found ? [] : [host])));
  const byHost = new Map<string, Dict>();
  // Leaving one registry out can leave out another, whose mirror it is.
  for (const host of kept) {
    for (const part of read) {
      if (part.host !== host && !part.found?.some((entry) => entry.host === host)) continue;
      if (part.found) given.left.set(part.path, 'another entry for its registry is not translated');
      part.found = undefined;
      kept.add(part.host);
    }
  }
  for (const entry of read.flatMap(({ found }) => found ?? [])) {
    const earlier = byHost.get(String(entry.host));
    const mirrors = [...new Set([earlier?.mirrors ?? [], entry.mirrors ?? []].flat())];
    byHost.set(String(entry.host), { ...earlier, ...entry, ...(mirrors.length > 0 && { mirrors }) });
  }
  const hasFolder = new Set(read.flatMap(({ path, host, found }) => (found && !path.startsWith(LOGINS) ? [host] : [])));
  const entries = [...byHost]
    .map(
      ([host, { mirror_only, ...entry }]): Dict => ({
        ...entry,
        ...(mirror_only && !hasFolder.has(host) && { mirror_only }),
      }),
    )
    .filter((entry) => Object.keys(entry).length > 1);
  return entries.length > 0 ? entries : undefined;
}

function checked(entry: Dict): Dict {
  if (!registryEntry.read(entry, [], [])) throw new Untranslatable(OTHER_FORM);
  return entry;
}

function hostOf(written: Value | undefined): string {
  const host = registryHost(text(written ?? null) ?? '');
  if (host === '*') return ANY_REGISTRY;
  return [DOCKER_HUB.server, DOCKER_HUB.oldName].includes(host) ? DOCKER_HUB.name : host;
}

/** The entries for a registry that is reached at these URLs in turn. */
function reachedAt(host: string, mirrors: readonly { url: string; skipsVerify: boolean }[]): Dict[] {
  const own: Dict = { host };
  const urls = mirrors.map(({ url }) => url.replace(/\/+$/, ''));
  // containerd tries the registry itself last anyway.
  const last = urls.at(-1)?.replace(/^https?:\/\//, '');
  if (last === host || last === serverOf(host)) {
    if (urls.pop()?.startsWith('http:')) own.plain_http = true;
  }
  const unverified = mirrors.filter(({ url, skipsVerify }) => skipsVerify && !url.startsWith('http:'));
  return [
    { ...own, ...(urls.length > 0 && { mirrors: urls }) },
    ...unverified.map(({ url }) => ({ host: hostOf(url), skip_verify: true, mirror_only: hostOf(url) !== host })),
  ];
}

/** Keys other than these and the ones that are translated mean nothing to Kubespray either. */
function refuseAny(extras: Partial<Dict>): void {
  const [key] = Object.entries(extras).find(([, value]) => !isBlank(value)) ?? [];
  if (key) throw new Untranslatable(`tsplay has nothing for its "${key}"`);
}

function mirrorPart(path: string, { prefix, mirrors = [], server = null }: Dict): Part {
  const host = hostOf(prefix);
  const entries = (): Dict[] => {
    const isOwn = isBlank(server) || hostOf(server) === host;
    refuseAny({ server: isOwn ? null : server, prefix: /\//.test(String(prefix)) ? 'a path' : null });
    const found = listOf(mapping)(mirrors ?? []);
    if (!found) throw new Untranslatable(OTHER_FORM);
    const [own, ...others] = reachedAt(
      host,
      found.map((mirror) => mirrorOf(host, mirror)),
    );
    return [{ ...own, ...(text(server)?.startsWith('http:') && { plain_http: true }) }, ...others];
  };
  return { path, host, entries };
}

/** tsplay's mirrors pull and resolve, and take a path that holds /v2/ as the whole path of the API. */
function mirrorOf(registry: string, mirror: Dict): { url: string; skipsVerify: boolean } {
  const { host = null, capabilities = null, skip_verify = false, override_path = false, ca, client, header } = mirror;
  const url = text(host) ?? '';
  const can = texts(capabilities ?? ['pull', 'resolve']) ?? [];
  const isOwn = hostOf(url) === registry;
  const pullsAndResolves = can.includes('pull') && (can.includes('resolve') || isOwn);
  const isWholePath = /[^/]\/v2\/./.test(url);
  const pathAgrees = isAmong(override_path ?? false, [isWholePath]) || /\/v2\/?$/.test(url);
  refuseAny({
    ca,
    client,
    header,
    capabilities: pullsAndResolves ? null : 'other',
    override_path: pathAgrees ? null : 'other',
  });
  return { url, skipsVerify: truth(skip_verify) === true };
}

/** A mapping from a registry to its URLs. The insecure ones were a list of hosts at first. */
function oldParts(name: string, given: Given): Part[] {
  const asMapping = (value: Value): Dict | undefined => {
    const hosts = isDict(value) || name !== OLD_INSECURE ? undefined : listOf(text)(value);
    const url = (host: string): string => (host.includes('://') ? host : `http://${host}`);
    return hosts ? Object.fromEntries(hosts.map((host) => [host, url(host)])) : mapping(value);
  };
  return Object.entries(given.get(name, asMapping) ?? {}).map(([written, urls], index) => ({
    path: `${name}[${index}]`,
    host: hostOf(written),
    entries() {
      const found = texts(urls);
      if (!found) throw new Untranslatable(OTHER_FORM);
      return reachedAt(
        hostOf(written),
        found.map((url) => ({ url, skipsVerify: name === OLD_INSECURE })),
      );
    },
  }));
}

function loginPart(path: string, { registry, auth = null, username = null, password = null }: Dict): Part {
  const host = hostOf(registry);
  const entries = (): Dict[] => {
    const [, ...decoded] = /^([^:]*):(.*)$/s.exec(Buffer.from(text(auth) ?? '', 'base64').toString()) ?? [];
    const [name, secret] = isBlank(username) || isBlank(password) ? decoded : [text(username), text(password)];
    if (!name || !secret || host === ANY_REGISTRY)
      throw new Untranslatable('it needs a registry, a name and a password');
    return [{ host, username: name, password: secret }];
  };
  return { path, host, entries };
}
