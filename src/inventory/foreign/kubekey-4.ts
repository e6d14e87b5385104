// KubeKey 4: an Inventory of hosts and groups, and a Config. Both hold variables, which merge at every depth.
import { isIP } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { Position } from '../../document/diagnostic.js';
import type { Entry, MapNode, Node } from '../../document/node.js';
import { kindOf } from '../../document/value.js';
import { toValue } from '../../document/yaml.js';
import type { Definition } from '../../vars/layer.js';
import type { Reading } from '../reader.js';
import { integer, text } from './forms.js';
import { KUBEKEY_4_FIELDS, KUBEKEY_4_VARIABLES, KUBEKEY_ENDPOINT } from './kubekey-fields.js';
import { registriesOf4 } from './kubekey-registries.js';
import { declareClusterGroups, layerOf, Section, settingsFrom } from './manifest.js';

type Variables = Record<string, Definition | undefined>;

const groupName = (name: string): string => (name === 'kube_worker' ? 'kube_node' : name);

/** Variables, lowest first: `spec.vars`, the groups' `vars`, the host's, the Config. */
export function readKubeKey4(inventory: Section | undefined, config: Section | undefined, reading: Reading): void {
  const { table } = reading;
  const top = (inventory ?? config) as Section;
  const spec = inventory?.section('spec');
  for (const document of [inventory, config]) document?.pass('status');
  declareClusterGroups(table);
  const hosts = spec?.section('hosts');
  const own = new Map(hosts?.keys().map((name) => [name, variablesIn(hosts, name)]));
  for (const [name, vars] of own) table.host(name, undefined, vars?.at ?? top.at);
  const groups = spec ? readGroups(spec.section('groups'), own, reading) : [];
  const [lowest, highest] = [spec && variablesIn(spec, 'vars'), config && variablesIn(config, 'spec')];
  const open = (layers: readonly (MapNode | undefined)[]): Section => {
    const node = layers.reduce((below: Node | undefined, above) => (above ? merged(below, above) : below), undefined);
    return new Section(node, '', top.file, node?.at ?? top.at, false);
  };
  const members = new Map([...table.groups()].map(([name, all]) => [name, new Set(all)]));
  const sections = new Map(
    [...own].map(([name, vars]) => {
      const ofGroups = groups.filter((group) => members.get(group.name)?.has(name)).map((group) => group.vars);
      return [name, open([lowest, ...ofGroups, vars, highest])];
    }),
  );
  const logins = new Map([...sections].map(([name, vars]) => [name, loginOf(name, vars)]));
  const addressIn = (group: string): string | undefined => {
    const { node_ip, ansible_host } = logins.get(table.groups().get(group)?.[0] ?? '') ?? {};
    return [node_ip?.raw, ansible_host?.raw].map(String).find(isIP);
  };
  const settingsIn = (vars: Section): Variables => settingsOf(vars, addressIn);
  const everywhere = open([lowest, highest]);
  const shared = settingsIn(everywhere);
  // Below every other source, and on a host only where it differs, so that group_vars can override a setting.
  table.group('all').layers.unshift(layerOf('KubeKey settings', shared));
  for (const [name, vars] of sections) {
    const differing = Object.entries(settingsIn(vars)).filter(
      ([key, each]) => !isDeepStrictEqual(each?.raw, shared[key]?.raw),
    );
    table
      .host(name, undefined)
      .layers.unshift(layerOf("KubeKey's host", { ...logins.get(name), ...Object.fromEntries(differing) }));
    vars.finish();
  }
  if (sections.size === 0) everywhere.finish();
}

function variablesIn(section: Section, key: string): MapNode | undefined {
  const node = section.node(key);
  if (node?.kind === 'map' || !node) return node;
  section.file.loader.problems.error(`${key} must be a mapping of variables, not ${kindOf(toValue(node))}`, node.at);
  return undefined;
}

function merged(below: Node | undefined, above: Node): Node {
  if (below?.kind !== 'map' || above.kind !== 'map') return above;
  const entries = [...above.entries].map(([key, { keyAt, value }]): [string, Entry] => [
    key,
    { keyAt, value: merged(below.entries.get(key)?.value, value) },
  ]);
  return { ...above, entries: new Map([...below.entries, ...entries]) };
}

/** Declares the groups, and gives the variables of each. A host that only a group names is added to `hosts`. */
function readGroups(
  groups: Section,
  hosts: Map<string, MapNode | undefined>,
  { table, loader: { problems } }: Reading,
): { name: string; vars?: MapNode }[] {
  return groups.keys().map((written) => {
    const [group, name] = [groups.section(written), groupName(written)];
    table.group(name);
    if (name !== written) table.link(written, name);
    for (const { text: host, at } of group.texts('hosts')) {
      // KubeKey drops such a name without a word.
      if (!hosts.has(host) && host !== 'localhost')
        problems.error(
          `the group "${written}" names "${host}", which is not in spec.hosts`,
          at,
          'Add it to spec.hosts.',
        );
      hosts.set(host, hosts.get(host));
      table.host(host, name, at);
    }
    for (const { text: child, at } of group.texts('groups'))
      problems.attempt(() => table.link(name, groupName(child), at));
    return { name, vars: variablesIn(group, 'vars') };
  });
}

function loginOf(name: string, vars: Section): Variables {
  const connector = vars.section('connector');
  const plain = (key: string): Definition | undefined => {
    const found = connector.text(key);
    if (found?.text.includes('{{'))
      vars.file.loader.problems.error(
        `connector.${key} is a template of KubeKey's`,
        found.at,
        'Write its value, or a !vault.',
      );
    return found;
  };
  const [type, host, password] = ['type', 'host', 'password'].map(plain);
  const isLocal = type ? type.raw === 'local' : name === 'localhost';
  if (type && !isLocal && type.raw !== 'ssh') vars.file.leave({ name: 'connector.type', at: type.at });
  connector.knows('private_key_content', 'username');
  const [ipv4, ipv6] = ['internal_ipv4', 'internal_ipv6'].map((key) => vars.take(key, text));
  const implied = (raw: string): Definition => ({ raw, at: connector.at });
  return {
    ansible_connection: isLocal ? implied('local') : undefined,
    ansible_host: host,
    ansible_port: connector.port('port'),
    ansible_user: plain('user') ?? (isLocal ? undefined : implied('root')),
    ansible_password: password,
    ansible_become_password: password,
    ansible_ssh_private_key_file: plain('private_key'),
    node_name: vars.take('hostname', text),
    node_ip: ipv4 ?? ipv6,
    node_ip6: ipv4 && ipv6,
  };
}

function settingsOf(vars: Section, addressIn: (group: string) => string | undefined): Variables {
  const { loader } = vars.file;
  const own = vars.keys().filter((key) => !KUBEKEY_4_VARIABLES.includes(key) && /^[A-Za-z_]\w*$/.test(key));
  const registry = vars.take('image_registry.auth.registry', text);
  const { endpoint, entries } = endpointOf(vars, addressIn('kube_control_plane'));
  const asVariable = (node: Node | undefined): Definition | undefined =>
    node && { raw: loader.raw(node, 'jinja'), at: node.at };
  const settings: Variables = {
    kubernetes_image_repository: registry && { raw: `${registry.raw}/kubernetes`, at: registry.at },
    control_plane_endpoint: endpoint,
    hosts_entries: entries,
    registries: registriesOf4(vars, registry?.raw),
    ...settingsFrom(vars, KUBEKEY_4_FIELDS),
    ...Object.fromEntries(own.map((key) => [key, asVariable(vars.node(key))])),
  };
  for (const [name, each] of Object.entries(settings)) if (each) loader.secrets.addDeclared(name, each.raw);
  return settings;
}

/** The endpoint's name goes in every node's hosts file, for the first control-plane host by default. */
function endpointOf(
  vars: Section,
  firstControlPlane: string | undefined,
): { endpoint?: Definition; entries?: Definition } {
  const part = (key: string): { raw: string; at: Position } | undefined =>
    vars.take(`kubernetes.control_plane_endpoint.${key}`, text);
  const host = part('host');
  const port = vars.take('kubernetes.control_plane_endpoint.port', integer)?.raw ?? 6443;
  const address = (part('kube_vip.address') ?? part('local.address'))?.raw ?? firstControlPlane;
  const name = host?.raw ?? KUBEKEY_ENDPOINT;
  const at = host?.at ?? vars.at;
  return {
    endpoint: { raw: `${isIP(name) === 6 ? `[${name}]` : name}:${port}`, at },
    entries: address && isIP(address) && !isIP(name) ? { raw: { [name]: address }, at } : undefined,
  };
}
