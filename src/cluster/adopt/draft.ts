// From what was read to an inventory, as data. It touches nothing.
import { type Dict, isDict, type Value } from '../../document/value.js';
import { splitEndpoint } from '../addresses.js';
import { textAt } from '../observe/documents.js';
import type { NodeRecord } from '../observe/nodes.js';
import { membership } from '../plan/membership.js';
import type { Observed } from '../plan/model.js';
import { OWN_ENDPOINT } from '../upkeep/endpoint/address.js';
import { clusterSettings, directNames } from './cluster.js';
import { containerdNeeds } from './containerd.js';
import { hostsEntries } from './hosts-entries.js';
import { k3sNeeds } from './k3s.js';
import { kubeletNeeds } from './kubelet.js';
import { marksOf, takesPods } from './marks.js';
import { declarable, type Needs, together } from './needs.js';
import type { Surveyed } from './node.js';
import { hostNameOf } from './reach.js';
import { rehearsalOf, settled } from './rehearsal.js';
import { setOnNode } from './set-before.js';
import { beyond, ownLogin, sharedBy, sharedLogin } from './share.js';
import type { Source } from './source.js';

/** One node, and what came of trying to read it. */
export interface Visit {
  readonly node: NodeRecord;
  readonly login: Dict;
  readonly found: Surveyed | { readonly failure: string } | 'beyond the limit';
}

export type Group = 'kube_control_plane' | 'kube_node' | 'not_adopted';

export interface DraftHost {
  readonly name: string;
  readonly groups: readonly Group[];
  readonly vars: Dict;
  /** Those of its variables that give it less than a new node gets, since it has the rest in files of its own. */
  readonly kept: readonly string[];
  readonly comment: string;
}

/** Something to say, of some hosts or of the cluster. */
export interface Remark {
  readonly text: string;
  readonly hosts: readonly string[];
}

export interface Draft {
  readonly all: Dict;
  readonly workers: Dict;
  readonly hosts: readonly DraftHost[];
  /** What was seen and is not declared, and what is wrong with nodes. */
  readonly notes: readonly Remark[];
  readonly problems: readonly Remark[];
}

interface Member extends Visit {
  readonly found: Surveyed;
  readonly name: string;
  readonly observed: Observed;
}

export function draftOf(source: Source, visits: readonly Visit[]): Draft {
  const ordered = visits.toSorted((a, b) => Number(b.node === source.node) - Number(a.node === source.node));
  const refused = new Map<NodeRecord, string>();
  const candidates = ordered.flatMap((visit) => {
    const member = memberOf(source, visit);
    if (typeof member === 'string') refused.set(visit.node, member);
    return typeof member === 'string' ? [] : [member];
  });
  const rehearse = rehearsalOf(new Map(candidates.map(({ name, observed }) => [name, observed])));
  const sound = candidates.filter(({ name, node }) => {
    const { refusals } = rehearse(name, { kubernetes_distribution: source.distribution.name });
    if (refusals.length > 0) refused.set(node, refusals.join('; '));
    return refusals.length === 0;
  });
  const cluster = clusterSettings(
    source,
    sound.map(({ found }) => found),
  );
  const direct = directNames(source, cluster.settings);
  const members = sound.map((member) => ({ ...member, ...needsOf(source, member, direct) }));
  const names = namesNeeded(source, members, cluster.settings);
  const sharing = (some: typeof members): Dict => sharedBy(some.map(({ settings }) => settings));
  const ofRole = (name: string, isControlPlane: boolean): Dict =>
    sharedBy(
      members.flatMap(({ node, settings }) =>
        node.control_plane === isControlPlane ? [{ [name]: settings[name] ?? {} }] : [],
      ),
    );
  const forGroup = ({ k3s_server_config, k3s_agent_config, ...vars }: Dict): Dict => vars;
  const logins = sharedLogin(members.map(({ login }) => login));
  const all = beyond(
    {
      ...logins,
      ...cluster.settings,
      ...forGroup(sharing(members)),
      ...ofRole('k3s_server_config', true),
      ...ofRole('k3s_agent_config', false),
      ...names.settings,
    },
    {},
  );
  const workers = beyond(forGroup(sharing(members.filter(({ node }) => takesPods(node)))), all);
  const said: [string, string][] = members.flatMap(({ name, notes }) =>
    notes.map((text): [string, string] => [text, name]),
  );
  const adopted = members.map((member): DraftHost => {
    const { name, node, login, settings, found } = member;
    const inherited = takesPods(node) ? { ...all, ...workers } : all;
    const needed = {
      ...ownLogin(login, logins, node),
      ...identityOf(member, found.host.machine.defaultAddress),
      ...settings,
    };
    const { own, left } = settled((vars) => rehearse(name, vars), { ...inherited, ...needed }, member.own);
    said.push(...left.map((text): [string, string] => [`the first plan is not empty: ${text}`, name]));
    const vars = beyond({ ...needed, ...own }, inherited);
    const groups: Group[] = [
      ...(node.control_plane ? (['kube_control_plane'] as const) : []),
      ...(takesPods(node) ? (['kube_node'] as const) : []),
    ];
    return {
      name,
      groups,
      vars,
      kept: Object.keys(beyond(own, { ...inherited, ...needed })),
      comment: node.ready ? '' : 'It was not Ready.',
    };
  });
  const others = ordered.filter(({ node }) => refused.has(node));
  const leftOut = others.map((visit): DraftHost => {
    const { node, login } = visit;
    return {
      name: hostNameOf(node.name),
      groups: ['not_adopted'],
      vars: beyond(
        { ...ownLogin(login, logins, node), ...identityOf(visit, ''), ...declarable(marksOf(node)).settings },
        all,
      ),
      kept: [],
      comment: `${node.control_plane ? 'A control-plane node' : 'A worker'}: ${refused.get(node)}.`,
    };
  });
  const reasons = (some: readonly Visit[]): [string, string][] =>
    some.map(({ node }) => [`not adopted: ${refused.get(node)}`, hostNameOf(node.name)]);
  const isWanted = ({ found }: Visit): boolean => found !== 'beyond the limit';
  return {
    all,
    workers,
    hosts: [...adopted, ...leftOut],
    notes: [
      ...[...cluster.notes, ...names.notes].map((text) => ({ text, hosts: [] })),
      ...grouped([...said, ...reasons(others.filter((visit) => !isWanted(visit)))]),
    ],
    problems: grouped([
      ...reasons(others.filter(isWanted)),
      ...members.flatMap(({ name, node }): [string, string][] =>
        node.ready ? [] : [['adopted, but not Ready', name]],
      ),
    ]),
  };
}

/** The node as a member, or why it cannot be one. */
function memberOf({ cluster, distribution }: Source, visit: Visit): Member | string {
  const { node, found } = visit;
  if (node.runtime && !node.runtime.startsWith('containerd:'))
    return `it runs ${node.runtime}, and only containerd is supported`;
  if (found === 'beyond the limit') return 'it is not within the limit';
  if ('failure' in found) return found.failure;
  const { host } = found;
  const name = hostNameOf(node.name);
  const identity = {
    host: name,
    name: node.name,
    address: node.addresses[0] ?? '',
    isControlPlane: node.control_plane,
  };
  if (host.caHash === cluster.caHash && host.signsInAs && host.signsInAs !== node.name)
    return `its login leads to the node ${host.signsInAs}`;
  const standing = membership(identity, host, cluster, distribution);
  if ('refusal' in standing) return standing.refusal.replace(/\. It was left alone.*/, '');
  if (!standing.member || standing.unfinished) return 'its join was cut off';
  const { containerd } = host;
  const faulty = [...(containerd?.routes.values() ?? [])].find(({ fault }) => fault);
  if (faulty) return `${faulty.path} is not TOML`;
  if (containerd && (containerd.configFailure || !containerd.config))
    return `containerd cannot read ${containerd.configPath}`;
  // That a node is not Ready is said once, and not again as a finding of its plan.
  const asIfReady = { ...standing, node: { ...node, ready: true } };
  return { ...visit, found, name, observed: { distribution, cluster, host, membership: asIfReady } };
}

function needsOf({ cluster, distribution }: Source, { node, found }: Member, direct: ReadonlySet<string>): Needs {
  const { host, files } = found;
  const cgroupDriver = textAt(cluster.kubelet, 'cgroupDriver') || 'systemd';
  const common = together(declarable(marksOf(node)), setOnNode(host, node.name, cluster));
  if (!host.containerd) return together(k3sNeeds(found, node, distribution, direct), common);
  return together(
    containerdNeeds(host.containerd, { keys: files, direct, cgroupDriver }),
    kubeletNeeds(host, node, cluster.kubelet),
    // A worker that serves without tsplay's relay has a balancer of its own.
    cluster.servers.join === OWN_ENDPOINT && host.apiRelay === null && node.ready && !node.control_plane
      ? { settings: { api_relay: false } }
      : {},
    common,
  );
}

function identityOf({ node, login }: Visit, defaultAddress: string): Dict {
  const [address = '', ...more] = node.addresses;
  return {
    ...(hostNameOf(node.name) !== node.name && { node_name: node.name }),
    node_ip: address === login.ansible_host && address === defaultAddress ? '' : address,
    node_ip6: address.includes(':') ? '' : (more.find((each) => each.includes(':')) ?? ''),
  };
}

function namesNeeded(
  source: Source,
  members: readonly (Member & Needs)[],
  cluster: Dict,
): Pick<Needs, 'settings' | 'notes'> {
  const places = members.flatMap(({ settings }) => [
    ...[settings.containerd_sandbox_image, settings.node_http_proxy, settings.node_https_proxy],
    ...[settings.registries].flat().flatMap((entry) => (isDict(entry) ? [entry.host, entry.mirrors].flat() : [])),
  ]);
  const hostIn = (place: Value | undefined): string =>
    splitEndpoint(
      String(place ?? '')
        .replace(/^\w+:\/\/(.*@)?/, '')
        .replace(/\/.*/, ''),
    ).host;
  const { entries, notes } = hostsEntries(
    members.map(({ found }) => found.names),
    [...new Set([cluster.control_plane_endpoint, cluster.kubernetes_image_repository, ...places])].map(hostIn),
    source.cluster,
  );
  return together(declarable({ hosts_entries: entries }), { notes });
}

function grouped(said: readonly (readonly [text: string, host: string])[]): Remark[] {
  const hosts = new Map<string, string[]>();
  for (const [text, host] of said) hosts.set(text, [...(hosts.get(text) ?? []), host]);
  return [...hosts].map(([text, some]) => ({ text, hosts: some }));
}
