import { fromToml, toToml } from '../../template/filters/toml.js';
import { Fault as TemplateFault } from '../../template/source.js';
import { RESTARTS_CONTAINERD, STRANDS_PODS } from './effects.js';
import { aTenthOfTheNodes } from './kubernetes.js';
import { registryEntry } from './registries.js';
import { STEERS, setting } from './setting.js';
import {
  absolutePath,
  choice,
  type Fault,
  flag,
  listOf,
  mapping,
  mappingOf,
  refined,
  several,
  text,
  textThat,
  wholeNumber,
  word,
} from './shape.js';

function tomlFault(convert: () => unknown): Omit<Fault, 'path'> | undefined {
  try {
    convert();
    return undefined;
  } catch (error) {
    if (!(error instanceof TemplateFault)) throw error;
    return { message: `cannot be read: ${error.message}`, fix: 'Write it as in config.toml.' };
  }
}

const image = textThat(
  "an image's name",
  /^[A-Za-z0-9[][A-Za-z0-9._:/@[\]-]{0,511}$/,
  'registry.example.test:5000/pause:3.10',
);

const runtimeName = textThat("a runtime's name", /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'runsc');

const runtime = refined(mapping, (keys) =>
  typeof keys.runtime_type === 'string' && keys.runtime_type !== ''
    ? tomlFault(() => toToml(keys))
    : { message: 'needs "runtime_type"', fix: 'Write it as in { runtime_type: io.containerd.runsc.v1 }.' },
);

const IN_DUMP = 'The config that the running process loaded.';
const IN_FILES = 'The files that containerd reads, and the config that the running process loaded.';

/** A member keeps what it runs with unless one is declared. */
const kept = (otherwise: string) => ({
  default: '',
  shown: `a member's own, else ${otherwise}`,
  effect: STRANDS_PODS,
  observed: IN_DUMP,
});

export const CONTAINERD = {
  registries: setting({
    shape: listOf(registryEntry, '[{ host: registry.example.test:5000 }]'),
    default: [],
    description:
      'One entry for each registry that needs more than the defaults. See [Registries](roles.md#registries).',
    effect: RESTARTS_CONTAINERD,
    observed: IN_FILES,
  }),
  registry_check: setting({
    shape: flag,
    default: true,
    description:
      "Before a registry's settings change on a node, try its CA, client certificate and login from there. See [Proving a change](roles.md#proving-a-change).",
    effect: STEERS,
  }),
  registry_check_images: setting({
    shape: listOf(image, '["registry.example.test:5000/pause:3.10"]'),
    default: [],
    description: 'Small images that a node must be able to pull after its settings have changed, or it is rolled back.',
    effect: STEERS,
  }),
  containerd_sandbox_image: setting({
    shape: image,
    default: '',
    shown: "a member's own, else the control plane's, else `pause` from `kubernetes_image_repository`",
    description: 'The full reference.',
    effect: RESTARTS_CONTAINERD,
    observed: IN_DUMP,
  }),
  containerd_root: setting({
    shape: absolutePath,
    description: 'Where images and containers are kept.',
    ...kept('`/var/lib/containerd`'),
  }),
  containerd_state: setting({
    shape: absolutePath,
    description: 'Where the state of running containers is kept.',
    ...kept('`/run/containerd`'),
  }),
  containerd_snapshotter: setting({ shape: word, description: 'How layers are stored.', ...kept('`overlayfs`') }),
  containerd_cgroup_driver: setting<'systemd' | 'cgroupfs' | ''>({
    shape: choice('systemd', 'cgroupfs'),
    description: "It must be the kubelet's too.",
    ...kept("that of the cluster's kubelets"),
    default: '',
  }),
  containerd_cni_bin_dir: setting({
    shape: absolutePath,
    description: 'Where the CNI plugins are.',
    ...kept('`/opt/cni/bin`'),
  }),
  containerd_cni_conf_dir: setting({
    shape: absolutePath,
    description: "Where the pod network's config is.",
    ...kept('`/etc/cni/net.d`'),
  }),
  container_runtimes: setting({
    shape: mappingOf(runtimeName, runtime, '{ runsc: { runtime_type: io.containerd.runsc.v1 } }'),
    default: {},
    description:
      "Runtimes besides runc, by name, each with containerd's own keys. See [Runtimes](containerd.md#runtimes).",
    effect: RESTARTS_CONTAINERD,
    observed: IN_DUMP,
  }),
  containerd_default_runtime: setting({
    shape: runtimeName,
    default: '',
    shown: "`runc`, or what someone else's config says",
    description: 'The runtime of pods that name no RuntimeClass.',
    effect: RESTARTS_CONTAINERD,
    observed: IN_DUMP,
  }),
  containerd_extra_config: setting({
    shape: refined(text, (written) => tomlFault(() => fromToml(written)), { kind: 'TOML text' }),
    default: '',
    description: 'Merged key by key over the config. A key that containerd ignores is an error.',
    effect: RESTARTS_CONTAINERD,
    observed: IN_FILES,
  }),
  containerd_discard: setting({
    shape: several(absolutePath),
    default: [],
    description:
      "Files of someone else's whose settings may be given up. See [What is kept](containerd.md#what-is-kept).",
    effect: STEERS,
  }),
  containerd_restart_on_cert_change: setting({
    shape: flag,
    default: true,
    description: 'containerd rereads `certs.d` by itself, so this can be turned off.',
    effect: STEERS,
  }),
  containerd_restart_batch: setting({
    shape: wholeNumber(),
    default: aTenthOfTheNodes,
    shown: 'a tenth of the nodes, rounded up',
    description: 'How many members change at a time.',
    effect: STEERS,
  }),
  containerd_health_timeout: setting({
    shape: wholeNumber(),
    default: 90,
    description: 'Seconds for containerd to come back, and for each pull.',
    effect: STEERS,
  }),
};
