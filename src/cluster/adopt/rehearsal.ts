// The plan that a run would make for hosts with some variables, from what has been read of them.
import { join } from 'node:path';
import { Problems } from '../../document/diagnostic.js';
import { type Dict, isDict, type Value } from '../../document/value.js';
import { HostTable } from '../../inventory/table.js';
import { packageRoot } from '../../playbook/bundled.js';
import { Loader } from '../../vars/loader.js';
import { valueLayer } from '../../vars/resolve.js';
import { Resolver } from '../../vars/resolver.js';
import { Secrets } from '../../vars/secrets.js';
import { planIn } from '../modules/current-plan.js';
import { Findings } from '../modules/findings.js';
import { nodeFacts } from '../modules/observe.js';
import { changesOf } from '../modules/runtime.js';
import { clusterFacts } from '../modules/status.js';
import type { Observed } from '../plan/model.js';
import type { Plan } from '../plan/plan.js';
import type { RuntimeChanges } from '../plan/runtime-files.js';
import { defaultsLayer } from '../settings/defaults.js';
import { TABLE } from '../settings/table.js';
import { takesPods } from './marks.js';

/** `changes` renders the container runtime's files, and names those that would be written or removed. */
export type Rehearsed = Plan & { changes(): RuntimeChanges };

export type Rehearse = (host: string, vars: Dict) => Rehearsed;

export function rehearsalOf(hosts: ReadonlyMap<string, Observed>): Rehearse {
  const inventory = new HostTable([]);
  const findings = new Findings();
  for (const [name, observed] of hosts) {
    const { identity, node } = observed.membership;
    if (identity.isControlPlane) inventory.host(name, 'kube_control_plane');
    if (!node || takesPods(node)) inventory.host(name, 'kube_node');
    findings.record(name, observed);
  }
  inventory.settle();
  const loader = new Loader({ problems: new Problems(), secrets: new Secrets() });
  const resolver = new Resolver({ inventory, loader });
  const defaults = defaultsLayer(TABLE);
  return (host, vars) => {
    const observed = hosts.get(host) as Observed;
    const role = join(packageRoot, 'roles', observed.host.k3s ? 'kubernetes' : 'containerd');
    const scope = resolver.scope(host, {
      defaults: [defaults],
      vars: [
        valueLayer('adopt', { ...vars, ...clusterFacts(observed.cluster, observed.distribution) }),
        nodeFacts(observed, findings),
      ],
      params: [],
      locals: () => undefined,
      searchPath: [role],
    });
    const plan = planIn(scope, observed, findings);
    return {
      ...plan,
      changes: () => changesOf(plan.runtime, { scope, findFile: (folder, name) => join(role, folder, name) }),
    };
  };
}

const emptyLike = (value: Value | undefined): Value => (Array.isArray(value) ? [] : isDict(value) ? {} : '');

/**
 * What a member must be given in place of what a new node needs for a run to leave it alone, and what a run would find
 * even so. Nothing, if the plan is empty as it is. Else `less`, and none of each setting that differs.
 */
export function settled(plan: (vars: Dict) => Rehearsed, needed: Dict, less: Dict): { own: Dict; left: string[] } {
  const first = plan(needed);
  const found = findingsIn(first);
  if (found.length === 0) return { own: {}, left: [] };
  const differing = first.differences.filter(({ of, setting }) => of === 'node' && setting && setting in needed);
  const own = {
    ...Object.fromEntries(differing.map(({ setting }) => [setting, emptyLike(needed[setting ?? ''])])),
    ...less,
  };
  const left = findingsIn(plan({ ...needed, ...own }));
  return left.length < found.length ? { own, left } : { own: {}, left: found };
}

function findingsIn({ differences, refusals, warnings, changes }: Rehearsed): string[] {
  const { needed, paths } = changes();
  return [
    ...refusals,
    ...warnings.cluster,
    ...warnings.node,
    ...new Set(differences.map(({ setting, key }) => `${setting ?? key} differs`)),
    ...paths.map((path) => `a run changes ${path}`),
    ...(needed && paths.length === 0
      ? ['a run restarts the container runtime, which does not run with its files']
      : []),
  ];
}
