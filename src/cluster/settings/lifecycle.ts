import { aTenthOfTheNodes } from './kubernetes.js';
import { STEERS, setting } from './setting.js';
import { converted, flag, listOf, record, several, textThat, wholeNumber, word } from './shape.js';

const UNITS: Readonly<Record<string, number>> = { m: 60, h: 3600 };

/** Kubespray writes this one with a unit. */
const seconds = converted(textThat('seconds, or a number with s, m or h', /^([0-9]+|([0-9]+[smh])+)$/, '300'), (text) =>
  [...text.matchAll(/(\d+)(\D?)/g)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 1), 0),
);

export const DRAIN = {
  drain_timeout: setting({
    shape: seconds,
    default: 300,
    description: "Seconds for a node's pods to leave. If some remain, the run stops and the node stays cordoned.",
    effect: STEERS,
  }),
  drain_force: setting({
    shape: flag,
    default: false,
    description: 'Also delete pods that no controller would start again.',
    effect: STEERS,
  }),
};

export const UPGRADE = {
  upgrade_batch: setting({
    shape: wholeNumber(),
    default: 1,
    description: 'How many workers are drained and upgraded at a time.',
    effect: STEERS,
  }),
  upgrade_discard: setting({
    shape: several(word),
    default: [],
    description:
      'What an upgrade may lose of [all that it keeps](lifecycle.md#what-an-upgrade-keeps), as its messages name it. A name also covers all that start with it and a dot.',
    effect: STEERS,
  }),
};

export const APPLY = {
  apply_batch: setting({
    shape: wholeNumber(1),
    default: (scope) => Math.max(1, aTenthOfTheNodes(scope)),
    shown: 'a tenth of the nodes, rounded up',
    description: 'How many workers `tsplay apply` changes at a time.',
    effect: STEERS,
  }),
  apply_timeout: setting({
    shape: wholeNumber(1),
    default: 300,
    description: 'Seconds for a restarted kubelet or component to be healthy, before the host is rolled back.',
    effect: STEERS,
  }),
};

export const REMOVAL = {
  remove_nodes: setting({
    shape: several(word),
    default: [],
    description: 'The nodes that `remove-node.yaml` takes out, by node name or inventory name.',
    effect: STEERS,
  }),
  remove_skip_reset: setting({
    shape: flag,
    default: false,
    description: 'Remove a node without touching its host, even if it is still Ready.',
    effect: STEERS,
  }),
};

export const artifactList = listOf(
  record({ name: word, version: word, arch: word, url: word, checksum_url: word, path: word }, [
    'name',
    'version',
    'arch',
    'url',
    'checksum_url',
  ]),
  '[{ name: ..., version: ..., arch: ..., url: ..., checksum_url: ... }]',
);

/** What a playbook says about its job. */
export const JOB = {
  cluster_must_exist: setting({
    shape: flag,
    default: true,
    description: 'False in a playbook that creates the cluster.',
    effect: STEERS,
  }),
  prepare_members_only: setting({
    shape: flag,
    default: false,
    description: 'True in a playbook that leaves hosts outside the cluster alone.',
    effect: STEERS,
  }),
  prepare_upgrade: setting({
    shape: flag,
    default: false,
    description: 'True in a playbook that upgrades members.',
    effect: STEERS,
  }),
  prepare_apply: setting({
    shape: flag,
    default: false,
    description:
      'True in a playbook that upgrades members before it adds nodes, if their version is not the declared one.',
    effect: STEERS,
  }),
  prepare_extra_artifacts: setting({
    shape: artifactList,
    default: [],
    description: 'More files to have on the controller, each as `{name, version, arch, url, checksum_url}`.',
    effect: STEERS,
  }),
  kubernetes_binaries_install: setting({
    shape: flag,
    default: false,
    description: "Install Kubernetes's binaries on members too, with no drain.",
    effect: STEERS,
  }),
};
