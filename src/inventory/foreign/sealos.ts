import { inputError, type Position } from '../../document/diagnostic.js';
import { didYouMean } from '../../document/suggest.js';
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import { fieldText } from '../../template/field-ref.js';
import type { Scope } from '../../template/template.js';
import { Derived } from '../../vars/deferred.js';
import type { Definition, Layer } from '../../vars/layer.js';
import { expandRanges, splitPort } from '../host-names.js';
import type { Reading } from '../reader.js';
import { declareClusterGroups, layerOf, type Section, type Text } from './manifest.js';
import { firstHostIn, kubeadmVariables, SEALOS_ENDPOINT } from './sealos-kubeadm.js';

const ROLE_GROUPS = new Map([
  ['master', 'kube_control_plane'],
  ['node', 'kube_node'],
]);

const REGISTRY = 'sealos.hub';

/** Variables of sealos's images that tsplay has nothing for, with the values that need no warning. */
const UNUSED_ENV = new Map([
  ['registryData', '/var/lib/registry'],
  ['registryConfig', '/etc/registry'],
  ['disableApparmor', 'false'],
  ['defaultVIP', '10.103.97.2'],
  ['criDockerdData', '/var/lib/cri-dockerd'],
]);

/**
 * A sealos Clusterfile, with kubeadm's documents in it by kind. Variables, lowest first: the images' defaults,
 * `spec.env`, a host's `env`.
 */
export function readSealos(cluster: Section, documents: ReadonlyMap<string, Section>, reading: Reading): void {
  const { table } = reading;
  const spec = cluster.section('spec');
  const status = cluster.section('status');
  const mounts = status.sections('mounts');
  // The rest of the status is sealos's own record of its last run.
  for (const record of [status, ...mounts]) record.pass(...record.keys());
  declareClusterGroups(table);
  const images = imageVariables(spec);
  const isKubeadm = images.kubernetes_distribution?.raw !== 'k3s';
  const env = envLayer('spec.env', spec.texts('env'), reading);
  table
    .group('all')
    .layers.push(
      layerOf('derived for the bundled roles', roleVariables(spec.at)),
      layerOf("kubeadm's documents", isKubeadm ? kubeadmVariables(documents, images.kubernetes_version?.raw) : {}),
      layerOf('spec.image', images),
      ...mounts.map((mount) => layerOf('status.mounts[].env', Object.fromEntries(mount.pairs('env')))),
      layerOf('status.mounts[].labels', { sealos_labels: labels(mounts) }),
      env,
      layerOf("sealos's default", { ansible_user: { raw: 'root', at: spec.at } }),
      sshLayer('spec.ssh', spec.section('ssh')),
    );
  const inLabels = mounts.flatMap((mount) => mount.pairs('labels').flatMap(([, { text }]) => text.split(/\W/)));
  for (const [name, { raw, at }] of [env, ...readHosts(spec, reading)].flatMap(({ vars }) => [...vars])) {
    if (UNUSED_ENV.has(name) && UNUSED_ENV.get(name) !== raw && !inLabels.includes(name)) spec.file.leave({ name, at });
  }
}

/** Declares the hosts, and gives their `env`. */
function readHosts(spec: Section, reading: Reading): Set<Layer> {
  const { table, loader } = reading;
  const entries = spec.sections('hosts').flatMap((entry) => {
    const ips = entry.texts('ips');
    const groups = roleGroups(entry, reading);
    const ssh = sshLayer("the host's ssh", entry.section('ssh'));
    const env = envLayer("the host's env", entry.texts('env'), reading);
    if (ips.length === 0) loader.problems.error('this entry of spec.hosts has no "ips"', entry.at);
    return ips.flatMap(({ text, at }) => {
      const { address, port } = loader.problems.attempt(() => splitPort(text, at)) ?? {};
      const addresses = address === undefined ? [] : (loader.problems.attempt(() => expandRanges(address, at)) ?? []);
      return addresses.map((each) => ({ address: each, port, at, groups, ssh, env }));
    });
  });
  if (entries.length === 0 && !loader.problems.failed) throw inputError('this Clusterfile has no hosts', spec.at);
  const ports = new Map<string, Set<number>>();
  for (const { address, port } of entries)
    if (port) ports.set(address, (ports.get(address) ?? new Set<number>()).add(port));
  for (const { address, port, at, groups, ssh, env } of entries) {
    // Machines behind one forwarding address are told apart by their ports, and none of them owns the address.
    const shared = port !== undefined && (ports.get(address)?.size ?? 0) > 1;
    const name = shared ? `${address}:${port}` : address;
    const isOwn = !shared && /^(?!127\.)\d+(?:\.\d+){3}$|:/.test(address);
    const reached = layerOf('spec.hosts[].ips', {
      ansible_host: { raw: address, at },
      ansible_port: port ? { raw: port, at } : undefined,
      node_ip: isOwn ? { raw: address, at } : undefined,
    });
    for (const group of groups) table.host(name, group, at);
    table.host(name, undefined, at).layers.push(ssh, reached, env);
  }
  return new Set(entries.map(({ env }) => env));
}

function roleGroups(entry: Section, { loader: { problems } }: Reading): string[] {
  const roles = entry.texts('roles');
  for (const { text, at } of roles) {
    if (!/^\w[\w.-]*$/.test(text))
      problems.error(`"${text}" is not a role`, at, 'Check that no space is missing after "-".');
  }
  if (!roles.some(({ text }) => ROLE_GROUPS.has(text))) {
    const [near] = roles.flatMap(({ text }) => didYouMean(text, ROLE_GROUPS.keys()) ?? []);
    const message = 'these hosts have neither the role "master" nor "node", so they are not in the cluster';
    problems.add({
      severity: near || roles.length === 0 ? 'error' : 'warning',
      message,
      at: roles[0]?.at ?? entry.at,
      fix: near,
    });
  }
  return roles.map(({ text }) => ROLE_GROUPS.get(text) ?? text);
}

function sshLayer(origin: string, ssh: Section): Layer {
  const password = ssh.text('passwd');
  ssh.pass('pkName');
  ssh.knows('pkData', 'pkPasswd');
  return layerOf(origin, {
    ansible_user: ssh.text('user'),
    ansible_port: ssh.port('port'),
    ansible_password: password,
    ansible_become_password: password,
    ansible_ssh_private_key_file: ssh.text('pk'),
  });
}

function envLayer(origin: string, entries: readonly Text[], { loader }: Reading): Layer {
  const vars = new Map<string, Definition>();
  for (const { text, at } of entries) {
    const equals = text.indexOf('=');
    const name = text.slice(0, equals);
    if (equals < 1) loader.problems.error(`an entry of ${origin} must be KEY=VALUE`, at);
    else if (loader.checkName(name, at)) {
      if (vars.has(name)) loader.problems.warn(`${name} is given twice in ${origin}, and this one wins`, at);
      vars.set(name, {
        raw: loader.raw({ kind: 'scalar', value: text.slice(equals + 1), text, tag: 'unsafe', at }, 'jinja'),
        at,
      });
    }
  }
  return { origin, vars };
}

/** The distribution and its version are the name and tag of the first such image. */
function imageVariables(spec: Section): Record<string, Definition> {
  let vars: Record<string, Definition> | undefined;
  for (const { text, at } of spec.texts('image')) {
    const [, name, version] = /(?:^|\/)(kubernetes|k3s):(v?\d+\.\d+\.\d+)/.exec(text) ?? [];
    if (!version || vars) spec.file.leave({ name: `the image ${text}`, at });
    else {
      const distribution = name === 'k3s' ? name : 'kubeadm';
      vars = { kubernetes_distribution: { raw: distribution, at }, kubernetes_version: { raw: version, at } };
    }
  }
  return vars ?? {};
}

/** These read the host's merged values when they are used, so an override at any level reaches the roles. */
function roleVariables(at: Position): Record<string, Definition> {
  const derived = (source: string, resolve: (scope: Scope) => Value): Definition => ({
    raw: new Derived(source, at, resolve),
    at,
  });
  return {
    containerd_root: derived('criData', (scope) => setting(scope, 'criData')),
    containerd_sandbox_image: derived('registryDomain:registryPort/sandboxImage', sandboxImage),
    registries: derived('registryDomain, registryPort, registryUsername, registryPassword', registries),
    hosts_entries: derived('the first master, and the registry', hostsEntries),
  };
}

function setting(scope: Scope, name: string): string {
  return fieldText(scope.get(name));
}

const namesRegistry = (image: string): boolean => /^(?:[^/]*[.:][^/]*|localhost)\//.test(image);

/** A Clusterfile that sealos has not run yet lacks the image's defaults, and may still speak of the registry. */
function registryHost(scope: Scope): string {
  const image = setting(scope, 'sandboxImage');
  const isUsed = ['registryPort', 'registryUsername', 'registryPassword'].some((name) => setting(scope, name));
  const domain = setting(scope, 'registryDomain') || (isUsed || (image && !namesRegistry(image)) ? REGISTRY : '');
  return domain && `${domain}:${setting(scope, 'registryPort') || 5000}`;
}

/** sealos pulls the sandbox image from its registry. One that names a registry itself is left as it is. */
function sandboxImage(scope: Scope): string {
  const image = setting(scope, 'sandboxImage');
  return image && !namesRegistry(image) ? `${registryHost(scope)}/${image}` : image;
}

/** The names that only the nodes' hosts files know. Another registryDomain may be in DNS, so it is left alone. */
function hostsEntries(scope: Scope): Value {
  const addressIn = (group: string): Value | undefined => {
    const first = firstHostIn(group, scope);
    const vars = first && own(scope.get('hostvars') as Dict, first);
    return isDict(vars) ? vars.node_ip : undefined;
  };
  const master = addressIn('kube_control_plane');
  const registry = (setting(scope, 'registryDomain') || REGISTRY) === REGISTRY && (addressIn('registry') ?? master);
  return { ...(master && { [SEALOS_ENDPOINT]: master }), ...(registry && { [REGISTRY]: registry }) };
}

/** The registry that sealos runs speaks plain HTTP. Its password is not guessed, since that would replace a member's. */
function registries(scope: Scope): Value {
  const host = registryHost(scope);
  const password = setting(scope, 'registryPassword');
  const username = setting(scope, 'registryUsername') || 'admin';
  return host ? [{ host, plain_http: true, ...(password && { username, password }) }] : [];
}

function labels(mounts: readonly Section[]): Definition | undefined {
  const all = mounts.flatMap((mount) => mount.pairs('labels'));
  const expand = (text: string, scope: Scope): string =>
    text.replace(/\$(?:(\w+)|\{(\w+)\}|\((\w+)\))/g, (written, ...names: (string | undefined)[]) => {
      const value = scope.get(names[0] ?? names[1] ?? names[2] ?? '');
      return value === undefined ? written : fieldText(value);
    });
  const entries = all.map(([name, { text, at }]) => [name, new Derived(text, at, (scope) => expand(text, scope))]);
  return all[0] && { raw: Object.fromEntries(entries), at: all[0][1].at };
}
