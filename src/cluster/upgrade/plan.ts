import type { Value } from '../../document/value.js';
import { HOST_PATHS } from '../host-paths.js';
import { installsCni, upgradeCommand } from '../plan/kubeadm.js';
import { isEmpty } from '../plan/merge.js';
import type { Member } from '../plan/model.js';
import { releaseOf } from '../plan/model.js';
import { programsOf } from '../plan/programs.js';
import { planUpgrade } from '../plan/upgrade.js';
import { isBefore } from '../version.js';
import { keptAddons } from './addons.js';
import { type Installation, STAGED, type Written } from './ask.js';
import { grouped, type Rejection, type Verdict, without } from './flags.js';
import { type Deletion, deletionsOf, keptConfig, OBSOLETE } from './kubelet.js';
import { discarding, type Loss } from './losses.js';
import { type KeptPod, keptPod, patchFor, takenApart } from './static-pods.js';

/** What the steps of one node's upgrade need. The roles see it as `upgrade_plan`. */
export type UpgradeSteps = {
  readonly command: string[];
  /** Their names sort before those of the declared patches, which therefore win. */
  readonly patches: { file: string; patch: Value }[];
  readonly deletions: Deletion[];
  readonly proxy_image: string;
  readonly installs_cni: boolean;
};

export interface Findings {
  readonly installation: Installation;
  /** Null on a worker. */
  readonly written: Written | null;
  /** Of each program that was tried, by its name. */
  readonly verdicts: ReadonlyMap<string, Verdict>;
}

/** Each component as it is to run, before its flags are tried. */
export function keptPods(
  { declared }: Member,
  { installation, written }: Omit<Findings, 'verdicts'>,
): Map<string, KeptPod> {
  const discards = discarding(declared.settings.upgrade_discard);
  return new Map(
    [...installation.manifests].flatMap(([name, manifest]) => {
      const next = written?.next.get(name);
      if (!written || !next) return [];
      const bases = written.bases.map((each) => takenApart(name, each.get(name) ?? {}));
      return [
        [name, keptPod(name, { bases, actual: takenApart(name, manifest), next: takenApart(name, next) }, discards)],
      ];
    }),
  );
}

const nameOf = (program: string, { kind, name }: Rejection): string => `${program}.${kind}.${name}`;

export function planKeeping(
  member: Member,
  findings: Findings,
): { steps: UpgradeSteps; refusals: string[]; warnings: string[] } {
  const { cluster, host, membership } = member;
  const { settings } = member.declared;
  const { installation, written, verdicts } = findings;
  const release = releaseOf(member);
  const discards = discarding([...OBSOLETE, ...settings.upgrade_discard]);
  const rejectedBy = (program: string): readonly Rejection[] => verdicts.get(program)?.rejected ?? [];

  const pods = [...keptPods(member, findings)];
  const { config: actual, advertised, addons: objects } = installation;
  const config = keptConfig(
    { shared: cluster.kubelet, actual: actual ?? cluster.kubelet, patches: host.patches },
    discards,
  );
  const addons = written ? keptAddons({ objects, cluster, advertised, release }, discards) : undefined;
  const patchesKubelet = !isBefore(release, '1.25');
  const patches = [
    ...pods.flatMap(([name, { pod, kept }]) => {
      const patch = patchFor({ ...pod, flags: rejectedBy(name).reduce(without, pod.flags) });
      return kept.length + rejectedBy(name).length > 0 ? [{ file: `${name}0+json.yaml`, patch }] : [];
    }),
    ...(patchesKubelet && !isEmpty(config.patch)
      ? [{ file: 'kubeletconfiguration0+merge.yaml', patch: config.patch }]
      : []),
  ];
  const deleting = rejectedBy('kubelet').map((rejection) => ({
    name: nameOf('kubelet', rejection),
    deletions: deletionsOf(rejection, grouped(host.kubelet.words), installation.files),
  }));

  const lost: Loss[] = [
    ...[...verdicts].flatMap(([program, { rejected }]) =>
      rejected.map((each) => ({
        name: nameOf(program, each),
        why: `the new ${program} ${each.kind === 'flags' ? `has no flag --${each.name}` : `does not take this setting of the feature gate ${each.name}`}`,
      })),
    ),
    ...pods.flatMap(([, pod]) => pod.lost),
    ...(addons?.lost ?? []),
    ...(patchesKubelet ? [] : config.kept.map((name) => ({ name, why: `kubeadm ${release} cannot be given it` }))),
    ...(written?.failure
      ? [
          {
            name: 'manifests',
            why: `kubeadm cannot say what it would write, so edits of them cannot be found: ${written.failure}`,
          },
        ]
      : []),
  ];
  const failure = verdicts.get('kubelet')?.failure;
  const kept = [...config.kept, ...pods.flatMap(([, pod]) => pod.kept)];
  const { kubelet } = programsOf(member);
  return {
    steps: {
      command: upgradeCommand(member, planUpgrade(member).turn === 'first', {
        kubeadm: STAGED.kubeadm,
        skipped: addons?.skipped ?? [],
        patches: patches.length + settings.kubeadm_patches.length > 0 ? HOST_PATHS.kubeadm_patches : '',
      }),
      patches,
      deletions: deleting.flatMap(({ deletions }) => deletions),
      proxy_image: addons?.proxyImage ?? '',
      installs_cni: installsCni(member),
    },
    refusals: [
      ...lost
        .filter(({ name }) => !discards(name))
        .map(({ name, why }) => `${name} cannot be kept: ${why}. To go on without it, add ${name} to upgrade_discard`),
      // After a run that was cut off, the files may be rid of it already while the old kubelet still runs.
      ...deleting
        .filter(({ name, deletions }) => discards(name) && deletions.length === 0 && !host.upgrading)
        .map(
          ({ name }) =>
            `${name} must go, but is not spelt out in ${[...installation.files.keys()].join(', ')}: take it out yourself, and restart the kubelet`,
        ),
      ...(failure ? [`the new kubelet does not start with this node's flags (preflight_skip: flags): ${failure}`] : []),
    ],
    warnings: [
      kept.length > 0 &&
        `${membership.name} differs from the cluster's ConfigMaps, and keeps: ${kept.join(', ')}. To take the cluster's instead, add such a name to upgrade_discard.`,
      ...(addons?.kept ?? []).map(
        (name) =>
          `${name} is not as kubeadm made it, so it ${name === 'kube-proxy' && addons?.proxyImage ? 'gets the new image and nothing else' : 'is not upgraded'}. To have kubeadm's instead, add ${name} to upgrade_discard.`,
      ),
      ...pods.map(([name]) => {
        const cause = verdicts.get(name)?.failure;
        return cause && `The flags of ${name} could not be tried on the new version: ${cause}`;
      }),
      host.kubelet.flags === null &&
        `The kubelet of ${membership.name} is not running, so its flags cannot be tried on the new version.`,
      installation.isPackaged &&
        `${kubelet} belongs to a package, and is replaced in place. Hold the packages of Kubernetes, or their next update puts another version there.`,
    ].filter((text) => typeof text === 'string'),
  };
}
