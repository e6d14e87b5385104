// The plan for the cluster as a whole, from those of its hosts.
import type { Cluster } from '../observe/cluster.js';
import { ENCRYPTION } from './api-server.js';
import { STAGES, type Stage } from './encryption.js';
import { bareRow, type Phase, type Row } from './row.js';
import { rowOf } from './rows.js';
import { covers, type Planned, planShared, sharedDifferences } from './shared.js';

/** Which phases "tsplay apply" goes through. The playbook sees this as the fact `apply_work`. */
export type Work = Record<Exclude<Phase, 'refused'> | 'any', boolean> & { readonly stages: Stage[] };

const PARTIAL =
  'It needs every control-plane node in the run. Widen --limit, or bring back the host that cannot be reached.';

/** What differs about the cluster itself. It is told of the host that described the cluster. */
export function clusterRows(cluster: Cluster, hosts: readonly Planned[]): Row[] {
  const host = cluster.delegate;
  const fixed = hosts
    .slice(0, 1)
    .flatMap(({ situation, differences }) =>
      differences.flatMap((each) => (each.of === 'cluster' ? { ...rowOf(each, situation), host } : [])),
    );
  const shared = sharedDifferences(planShared(cluster, hosts), hosts).flatMap(({ map, ...difference }): Row[] => {
    const row = hosts
      .slice(0, 1)
      .map(({ situation }) => rowOf({ ...difference, component: map === 'kube-proxy' ? map : 'node' }, situation));
    return row.map((each) =>
      map === 'kube-proxy'
        ? { ...each, host }
        : { ...each, host, component: map, action: 'changes the ConfigMap', phase: 'shared' },
    );
  });
  const trial = {
    component: 'kube-proxy',
    action: 'replaces its pods twice, first as a trial',
    phase: 'proxy',
  } as const;
  return [
    ...fixed,
    ...shared,
    ...(cluster.proxy?.trial ? [bareRow(host, 'the last apply', 'cut off', 'finished', trial)] : []),
  ];
}

const concernsAll = ({ setting, phase }: Row): boolean =>
  phase === 'proxy' || (setting === 'encryption_secret' && phase !== 'refused');

export function planWhole(
  cluster: Cluster | null,
  hosts: readonly Planned[],
  found: readonly Row[],
): { rows: Row[]; work: Work } {
  const isWhole = !cluster || covers(hosts, cluster, 'control_plane');
  const rows = found.map(
    (row): Row =>
      isWhole || !concernsAll(row) ? row : { ...row, action: `cannot be applied: ${PARTIAL}`, phase: 'refused' },
  );
  const has = (phase: Phase): boolean => rows.some((row) => row.phase === phase);
  const maps = cluster ? planShared(cluster, hosts).filter(({ differences }) => differences.length > 0) : [];
  // A stage that was cut off may have left the final file beside a saved one that is not.
  const encrypts =
    rows.some(({ setting, phase }) => setting === 'encryption_secret' && phase === 'members') ||
    hosts.some(({ situation }) => situation.host.reconfiguring.includes(ENCRYPTION));
  return {
    rows,
    work: {
      any: rows.length > 0,
      etcd: has('etcd'),
      certificates: has('certificates'),
      endpoint: has('endpoint'),
      patch: has('patch'),
      backup: has('backup'),
      addons: has('addons'),
      upgrade: has('upgrade'),
      // An upgrade may leave differences of its own.
      members: has('members') || has('upgrade'),
      shared: maps.some(({ area }) => area !== 'proxy'),
      proxy: has('proxy') || maps.some(({ area }) => area === 'proxy'),
      create: has('create'),
      join: has('join') && !has('create'),
      stages: encrypts ? [...STAGES] : ['final'],
    },
  };
}
