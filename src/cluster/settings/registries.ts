import { matchesKey } from '../../template/filters/certificates.js';
import { certificatesIn, tidyPem, withoutKeys } from '../certificates.js';
import { type Fault, flag, listOf, type Path, record, type TypeOf, text, textThat, word } from './shape.js';

export const ANY_REGISTRY = '_default';
export const DOCKER_HUB = { name: 'docker.io', server: 'registry-1.docker.io', oldName: 'index.docker.io' };

const REGISTRY_HOST = /^(_default|([A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(:[0-9]+)?)$/;

export const isRegistryHost = (text: string): boolean => REGISTRY_HOST.test(text);

export const registryEntry = record(
  {
    host: textThat(
      'a name or an address with an optional port, and no scheme or path (for http://, set plain_http)',
      REGISTRY_HOST,
      'registry.example.test:5000',
    ),
    ca: text,
    ca_file: word,
    client_cert: text,
    client_cert_file: word,
    client_key: text,
    client_key_file: word,
    username: text,
    password: text,
    plain_http: flag,
    skip_verify: flag,
    mirror_only: flag,
    mirrors: listOf(
      textThat('a URL', /^(https?:\/\/)?[A-Za-z0-9.:[\]-]+(\/(?!\/)\S*)?$/, 'https://mirror.example.test'),
      '[https://mirror.example.test]',
    ),
  },
  ['host'],
);

export type RegistryEntry = TypeOf<typeof registryEntry>;

export const PEM_KINDS = ['ca', 'client_cert', 'client_key'] as const;

/** An entry with every key filled in, and PEM text in place of file names. Empty text is "none". */
export type Registry = {
  readonly host: string;
  readonly ca: string;
  readonly client_cert: string;
  readonly client_key: string;
  readonly username: string;
  readonly password: string;
  readonly plain_http: boolean;
  readonly skip_verify: boolean;
  /** Whether it only says how to reach the host as another entry's mirror. */
  readonly mirror_only: boolean;
  readonly mirrors: string[];
};

/** The text of a file on the controller, or undefined if there is none. */
export type ReadFile = (name: string) => string | undefined;

export function registryOf(entry: RegistryEntry, readFile: ReadFile): Registry {
  const pem = (kind: (typeof PEM_KINDS)[number]): string => {
    const file = entry[`${kind}_file`];
    const whole = tidyPem((file === undefined ? entry[kind] : readFile(file)) ?? '');
    return kind === 'client_key' ? whole : withoutKeys(whole);
  };
  const { host, username = '', password = '', plain_http = false, skip_verify = false, mirrors = [] } = entry;
  return {
    // Image names are rewritten from the old name to the new one before containerd looks for their settings.
    host: host === DOCKER_HUB.oldName ? DOCKER_HUB.name : host,
    ...{ ca: pem('ca'), client_cert: pem('client_cert'), client_key: pem('client_key') },
    ...{ username, password, plain_http, skip_verify, mirrors, mirror_only: entry.mirror_only ?? false },
  };
}

/** The host that a registry's requests go to, which is also the key of its login. */
export function serverOf(host: string): string {
  return host === DOCKER_HUB.name ? DOCKER_HUB.server : host;
}

export function registryFaults(entries: readonly RegistryEntry[], readFile: ReadFile, ownContainerd: boolean): Fault[] {
  const registries = entries.map((entry) => registryOf(entry, readFile));
  return entries.flatMap((entry, index) => {
    const registry = registries[index] as Registry;
    const faults = [
      ...clashes(registry, registries.slice(0, index)),
      ...loginFaults(registry, ownContainerd),
      ...pemFaults(entry, registry),
    ];
    return faults.map(({ path, ...rest }) => ({ path: ['registries', index, ...path], ...rest }));
  });
}

const fault = (path: Path, message: string, fix: string): Fault[] => [{ path, message, fix }];

function clashes({ host, username, password }: Registry, earlier: readonly Registry[]): Fault[] {
  if (earlier.some((other) => other.host === host))
    return fault(['host'], `declares ${host} more than once`, 'Merge the entries.');
  const twin = earlier.find((other) => serverOf(other.host) === serverOf(host) && other.username);
  return twin && username && (twin.username !== username || twin.password !== password)
    ? fault([], `has another login than ${twin.host}, which is the same server`, 'Keep one.')
    : [];
}

function loginFaults({ host, username, password, plain_http }: Registry, ownContainerd: boolean): Fault[] {
  const ownEntry = 'Give each such registry an entry of its own.';
  if (!username !== !password) return fault([], 'needs both username and password, or neither', 'Add the other.');
  if (host !== ANY_REGISTRY) return [];
  return [
    ...(username && ownContainerd
      ? fault(['username'], 'would never be used: containerd looks up a login by its exact host', ownEntry)
      : []),
    ...(plain_http ? fault(['plain_http'], `has no effect on ${ANY_REGISTRY}`, ownEntry) : []),
  ];
}

function pemFaults(entry: RegistryEntry, registry: Registry): Fault[] {
  const [hasCert, hasKey] = [entry.client_cert ?? entry.client_cert_file, entry.client_key ?? entry.client_key_file];
  const faults = PEM_KINDS.flatMap((kind): Fault[] => {
    const file = entry[`${kind}_file`];
    const path = [file === undefined ? kind : `${kind}_file`];
    if (file !== undefined && entry[kind] !== undefined) return fault(path, `stands beside ${kind}`, 'Keep one.');
    if (file !== undefined && !registry[kind])
      return fault(
        path,
        `names ${file}, which is missing or empty`,
        'A relative path starts beside the inventory, then beside the playbook.',
      );
    if (!registry[kind]) return [];
    return kind === 'client_key' ? keyFaults(path, registry) : certificateFaults(path, kind, registry[kind]);
  });
  return !hasCert === !hasKey
    ? faults
    : [...faults, ...fault([], 'needs both a client certificate and its key, or neither', 'Add the other.')];
}

function keyFaults(path: Path, { client_cert, client_key }: Registry): Fault[] {
  if (client_key.includes('ENCRYPTED') || !client_key.includes('PRIVATE KEY-----'))
    return fault(path, 'must be a PEM private key without a passphrase', 'A vault keeps it secret instead.');
  const [certificate] = certificatesIn(client_cert) ?? [];
  return certificate && !matchesKey(certificate, client_key)
    ? fault(path, 'does not match the client certificate', 'Give the key that the certificate was issued for.')
    : [];
}

function certificateFaults(path: Path, kind: 'ca' | 'client_cert', pem: string): Fault[] {
  const certificates = certificatesIn(pem);
  const fix =
    path[0] === kind
      ? `PEM text goes in ${kind}, and a file's name in ${kind}_file.`
      : 'If it is a binary one, convert it with "openssl x509 -inform der".';
  if (!certificates) return fault(path, 'is not a PEM certificate', fix);
  if (pem.match(/^-----BEGIN CERTIFICATE-----$/gm)?.length !== certificates.length)
    return fault(path, 'holds a certificate that is cut off', 'Each starts and ends with a line of its own.');
  const [first] = certificates;
  // A bundle of CAs may keep an expired one beside its successor.
  const expired = (kind === 'ca' ? certificates : [first]).every(({ validTo }) => Date.parse(validTo) < Date.now());
  return expired ? fault(path, `expired on ${new Date(first.validTo).toISOString().slice(0, 10)}`, 'Renew it.') : [];
}
