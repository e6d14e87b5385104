import { counted, when } from '../../../document/words.js';
import type { Situation } from '../../plan/model.js';
import type { ValuesOf } from '../../settings/setting.js';
import type { Package } from './managers.js';
import type { PATCH } from './settings.js';
import type { Survey } from './survey.js';
import { isUnfinished } from './upkeep.js';

/** The role sees this as the fact `node_patch`. */
export type PatchPlan = {
  /** Those that an earlier run left go first, so that no more nodes than a batch are ever out of service. */
  readonly turn: 'none' | 'unfinished' | 'control_plane' | 'workers';
  readonly update: boolean;
  readonly reboot: boolean;
  /** The only node of a cluster has nowhere to send its pods. */
  readonly drain: boolean;
  /** What the node has to do, in words. */
  readonly summary: string;
};

export interface PlannedPatch {
  readonly plan: PatchPlan;
  readonly refusals: string[];
  readonly warnings: string[];
}

const named = (packages: readonly Package[]): string =>
  packages.map(({ name, version }) => `${name} ${version}`).join(', ');

/** `runsEtcd` is set for a host of the group "etcd". */
export function planPatch(
  { declared, cluster, host, membership: { name, node } }: Situation,
  { updates, interrupted, awaitsBoot, held, leftOut }: Survey,
  { patch_reboot }: Pick<ValuesOf<typeof PATCH>, 'patch_reboot'>,
  runsEtcd: boolean,
): PlannedPatch {
  const unfinished = isUnfinished(host);
  const update = updates.length > 0 || interrupted;
  const reboot = patch_reboot === 'always' || (patch_reboot === 'if_needed' && awaitsBoot.length > 0);
  const due = update || reboot;
  const goesAlone = declared.isControlPlane || node?.control_plane || runsEtcd;
  const isHeld = (each: Package): boolean => held.some((other) => other.name === each.name);
  const [kept, blocked] = [leftOut.filter(isHeld), leftOut.filter((each) => !isHeld(each))];
  return {
    plan: {
      turn: unfinished ? 'unfinished' : !due ? 'none' : goesAlone ? 'control_plane' : 'workers',
      update,
      reboot,
      drain: due && (cluster?.nodes.length ?? 0) > 1,
      summary: [
        ...when(unfinished, 'a patch run to finish'),
        ...when(interrupted, 'a run of dpkg to finish'),
        ...when(updates.length > 0, `${counted(updates.length, 'update')} (${named(updates)})`),
        ...when(reboot, `a reboot (${awaitsBoot.join(', ') || 'patch_reboot is always'})`),
      ].join('; '),
    },
    refusals: [
      ...when(
        due && !unfinished && !node?.ready,
        `${name} is not Ready, so there would be no telling whether the updates harm it. Repair it, or leave it out with --limit.`,
      ),
      ...when(
        due && host.upgrading,
        `An upgrade of ${name} was cut off. Finish it with playbooks/upgrade-cluster.yaml.`,
      ),
      ...when(
        due && host.reconfiguring.length > 0,
        `"tsplay apply" was cut off on ${name}. Run it again, so that the node does not boot with half of a change.`,
      ),
    ],
    warnings: [
      ...when(kept.length > 0, `These updates are left out, since their packages are held: ${named(kept)}.`),
      ...when(
        blocked.length > 0,
        `These updates are left out, since they would remove a package or move a held one: ${named(blocked)}.`,
      ),
      ...when(
        patch_reboot === 'never' && awaitsBoot.length > 0,
        `The host needs a reboot (${awaitsBoot.join(', ')}), and patch_reboot is never.`,
      ),
    ],
  };
}

/** The held packages that have another version than before, or are gone. */
export function moved(before: readonly Package[], after: readonly Package[]): string[] {
  return before
    .filter(({ name, version }) => !after.some((each) => each.name === name && each.version === version))
    .map(({ name }) => name);
}
