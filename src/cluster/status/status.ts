// The cluster's health, from what it and its hosts have said.
import { counted, groupBy, hostList } from '../../document/words.js';
import { type Cluster, hasExternalEtcd } from '../observe/cluster.js';
import { hasQuorum } from '../plan/quorum.js';
import { CORDONED } from '../reconfigure/rows.js';
import { FEWEST_DAYS, type HostStatus } from './host.js';

export type Problem = { readonly host: string; readonly component: string; readonly message: string };

export type Status = {
  readonly healthy: boolean;
  /** Null if no API server answered. */
  readonly version: string | null;
  readonly endpoint: string | null;
  readonly nodes: {
    name: string;
    ready: boolean;
    version: string;
    runtime: string;
    control_plane: boolean;
    cordoned: boolean;
    addresses: string[];
    host: string | null;
  }[];
  readonly control_plane: { host: string; component: string; healthy: boolean }[];
  /** `members` is empty and `quorum` null where they cannot be asked, as for an external etcd. */
  readonly etcd: { external: boolean; quorum: boolean | null; members: { name: string; healthy: boolean }[] };
  /** The first to expire comes first. */
  readonly certificates: { host: string; file: string; expires: string; days_left: number; loaded: boolean }[];
  readonly problems: Problem[];
};

const DAY_MS = 86_400_000;

export interface Heard {
  readonly cluster: Cluster | null;
  /** Why there is none, by the host that was asked first. */
  readonly absent?: Problem;
  /** Each host's answer, or why it gave none. */
  readonly hosts: ReadonlyMap<string, HostStatus | string>;
}

function certificateFault(certificate: HostStatus['certificates'][number] & { days_left: number }): string {
  const { days_left, loaded, obstacle } = certificate;
  if (days_left >= FEWEST_DAYS) return loaded ? '' : 'is renewed, but its process has not loaded it';
  const ending = days_left < 0 ? 'has expired' : `expires in ${counted(days_left, 'day')}`;
  if (obstacle === null) return ending;
  return obstacle ? `${ending}, and tsplay cannot renew it: ${obstacle}` : `${ending}; "tsplay apply" renews it`;
}

export function statusFrom({ cluster, absent, hosts }: Heard): Status {
  const known = [...hosts].flatMap(([host, status]) => (typeof status === 'string' ? [] : { host, ...status }));
  const hostOf = new Map(known.map(({ host, node }) => [node, host]));
  const nodes = (cluster?.nodes ?? []).map(({ name, ready, version, runtime, control_plane, taints, addresses }) => ({
    ...{ name, ready, version, runtime, control_plane },
    ...{ cordoned: taints.includes(CORDONED), addresses, host: hostOf.get(name) ?? null },
  }));
  const members = known.find(({ etcd }) => etcd)?.etcd ?? [];
  const certificates = known
    .flatMap(({ host, clock, certificates: all }) =>
      all.map((each) => ({
        host,
        ...each,
        days_left: Math.floor((Date.parse(each.expires) - clock * 1000) / DAY_MS),
      })),
    )
    .sort((a, b) => a.expires.localeCompare(b.expires));
  const problem = (host: string, component: string, message: string): Problem[] =>
    message ? [{ host, component, message }] : [];
  const problems = [
    ...(absent ? [absent] : []),
    ...[...hosts].flatMap(([host, status]) =>
      problem(host, 'host', typeof status === 'string' ? `unknown: ${status}` : ''),
    ),
    ...nodes.flatMap(({ name, host, ready }) => problem(host ?? name, 'node', ready ? '' : 'NotReady')),
    ...known.flatMap(({ host, kubelet, components }) => [
      ...problem(host, 'kubelet', kubelet),
      ...components.flatMap(({ name, fault }) => problem(host, name, fault)),
    ]),
    ...members.flatMap(({ name, healthy }) =>
      problem(hostOf.get(name) ?? name, 'etcd member', healthy ? '' : 'cannot serve'),
    ),
    ...certificates.flatMap((each) => problem(each.host, each.file, certificateFault(each))),
  ];
  return {
    healthy: problems.length === 0,
    version: cluster && `v${cluster.version}`,
    endpoint: cluster?.endpoint ?? null,
    nodes,
    control_plane: known.flatMap(({ host, components }) =>
      components.map(({ name, fault }) => ({ host, component: name, healthy: !fault })),
    ),
    etcd: {
      external: cluster !== null && hasExternalEtcd(cluster),
      quorum: members.length > 0 ? hasQuorum(members) : null,
      members,
    },
    certificates: certificates.map(({ obstacle: _, ...each }) => each),
    problems,
  };
}

function aligned(rows: readonly (readonly string[])[]): string[] {
  const width = (column: number): number => Math.min(40, Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .join('  ')
      .trimEnd(),
  );
}

/** Nodes that are alike share a line. */
export function statusLines({
  version,
  endpoint,
  nodes,
  control_plane,
  etcd,
  certificates,
  problems,
}: Status): string[] {
  const cells = ({
    control_plane: isPlane,
    ready,
    cordoned,
    version: runs,
    runtime,
  }: Status['nodes'][number]): string[] => [
    isPlane ? 'control plane' : 'worker',
    `${ready ? 'Ready' : 'NotReady'}${cordoned ? ', cordoned' : ''}`,
    runs,
    runtime,
  ];
  const share = (all: readonly { healthy: boolean }[], noun: string): string =>
    `${all.filter(({ healthy }) => healthy).length} of ${counted(all.length, noun)} healthy`;
  const [first] = certificates;
  return [
    ...(version ? [`Kubernetes ${version} at ${endpoint}`, ''] : []),
    ...aligned(
      groupBy(nodes, (node) => cells(node).join()).map((group) => [
        hostList(group.map(({ name }) => name)),
        ...cells(group[0]),
      ]),
    ),
    '',
    ...aligned([
      [
        'control plane',
        control_plane.length > 0 ? share(control_plane, 'static pod') : 'no static pods on these hosts',
      ],
      ['etcd', etcd.members.length > 0 ? share(etcd.members, 'member') : etcd.external ? 'external' : 'not asked'],
      ...(first
        ? [['certificates', `the first expires on ${first.expires.slice(0, 10)}: ${first.file} on ${first.host}`]]
        : []),
    ]),
    '',
    ...aligned(
      groupBy(problems, ({ component, message }) => `${component} ${message}`).map((group) => [
        hostList(group.map(({ host }) => host)),
        group[0].component,
        group[0].message,
      ]),
    ),
    problems.length === 0
      ? 'The cluster is healthy.'
      : `The cluster is not healthy: ${counted(problems.length, 'problem')}.`,
  ];
}
