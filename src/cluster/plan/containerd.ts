import { dirname } from 'node:path';
import type { Artifact } from '../artifact.js';
import { planUnit, type UnitPlan } from '../containerd/unit.js';
import { KEPT, type Wish } from '../containerd/wishes.js';
import { CONTAINERD_CONFIG, CONTAINERD_DROP_IN, CONTAINERD_UNIT, HOST_PATHS } from '../host-paths.js';
import type { Containerd, ContainerdSettings, Program } from '../observe/containerd.js';
import type { Settings } from '../settings/groups.js';
import { isBefore } from '../version.js';
import { artifactPath, defaultContainerd, needsStaticContainerd, releases } from './artifacts.js';
import { hiddenRegistries, planRegistries, type RegistriesPlan } from './certs-dir.js';
import { planConfig } from './containerd-config.js';
import { unknownOnMember } from './containerd-refusals.js';
import { cgroupWarnings } from './containerd-settings.js';
import { type Difference, type Refusal, releaseOf, type Situation } from './model.js';
import { type ProxyPlan, planProxy } from './proxy.js';
import type { Runtime, RuntimeFile } from './runtime-files.js';

type Installable = {
  /** The version that is to run. */
  readonly version: string;
  readonly install: boolean;
  /** The release on the controller, if it is to be installed. */
  readonly file: string;
};

export type ContainerdPlan = Installable & {
  readonly binary: string;
  /** The programs of a release. containerd itself comes last: until it is in place, the next run installs them all again. */
  readonly programs: string[];
  readonly runc: Installable;
  /** The config that is to run, and whether it is someone else's, in which only the declared keys are set. */
  readonly config_path: string;
  readonly shares_config: boolean;
  /** The new text of each such file, by path, and those of them that are backed up first. */
  readonly shared_texts: Record<string, string>;
  readonly backups: string[];
  /** The template for its version's format, and whether that format takes several folders of CNI plugins. */
  readonly config_template: string;
  readonly lists_cni_folders: boolean;
  readonly settings: ContainerdSettings;
  readonly systemd_cgroup: boolean;
  readonly imports: string[];
  readonly extra_config: string;
  readonly registries: RegistriesPlan;
  readonly unit: UnitPlan;
  readonly proxy: ProxyPlan;
  /** How the host was found. */
  readonly found: boolean;
  readonly outdated: boolean;
  readonly healthy: boolean;
};

export interface PlannedContainerd {
  readonly plan: ContainerdPlan;
  readonly files: RuntimeFile[];
  readonly runtime: Runtime;
  readonly artifacts: Artifact[];
  readonly wishes: readonly Wish[];
  readonly differences: Difference[];
  readonly refusals: Refusal[];
  readonly warnings: string[];
}

const PROGRAMS = ['ctr', 'containerd-shim-runc-v2', 'containerd'];
const INSTALLED = '/usr/local/bin/containerd';

/** The version gate. It decides whether a binary is installed, and nothing else. */
function gate(found: Program, declared: string, otherwise: string): { version: string; install: boolean } {
  const version = declared || found?.version || otherwise;
  return { version, install: version !== found?.version };
}

export function planContainerd(situation: Situation, found: Containerd): PlannedContainerd {
  const { declared, host, membership } = situation;
  const { settings, artifactRoot } = declared;
  const published = releases(settings, host.machine.arch);
  const archive = (version: string): Artifact =>
    published.containerd(version, needsStaticContainerd(version, host.machine.glibc));
  const fallback = defaultContainerd(settings, releaseOf(situation), (version) =>
    declared.canGet(artifactPath(artifactRoot, archive(version))),
  );
  const { version, install } = gate(found.program, settings.containerd_version, fallback.version);
  const runc = gate(found.runc, settings.runc_version, settings.runc_default_version);
  const binary = install ? INSTALLED : (found.program?.path ?? INSTALLED);
  const config = planConfig(situation, found, version);
  const { wanted, texts, wishes } = config;
  const registries = planRegistries(declared.registries, config.hosts);
  const unit = planUnit(found, binary, config.path);
  const { process, environment } = found;
  const proxy = planProxy(situation, environment, found.texts.get(HOST_PATHS.containerd_proxy));
  const hasProxy = proxy.lines.length > 0;
  // Someone else's edit that waits for a restart is theirs to time, unless a declared key may hang on it.
  const matters = !config.isShared || wishes.length > 0 || process?.version !== version;
  const outdated = process !== null && ((found.outdated && matters) || proxy.stale);
  const file = (path: string, template: string, mode: string): RuntimeFile => ({
    path,
    template,
    mode,
    vars: { item: path },
  });
  // Someone else's unit gets the drop-in with the first restart that is due anyway.
  const needsDropIn =
    found.files.has(CONTAINERD_DROP_IN) || hasProxy || unit.command.length > 0 || outdated || config.path in texts;
  const dropIn = { ...file(CONTAINERD_DROP_IN, 'drop-in.conf.hbs', '644'), only_with_others: !needsDropIn };
  return {
    plan: {
      version,
      install,
      file: artifactPath(artifactRoot, archive(version)),
      binary,
      programs: PROGRAMS,
      runc: { ...runc, file: artifactPath(artifactRoot, published.runc(runc.version)) },
      config_path: config.path,
      shares_config: config.isShared,
      shared_texts: texts,
      backups: config.backups,
      config_template: isBefore(version, '2.0') ? 'config-1.x.toml.hbs' : 'config-2.x.toml.hbs',
      lists_cni_folders: !isBefore(version, '2.1'),
      settings: wanted,
      systemd_cgroup: wanted.cgroup_driver === 'systemd',
      imports: config.own?.patterns ?? [],
      extra_config: config.own?.extra ?? '',
      registries: registries.plan,
      unit,
      proxy,
      found: Boolean(found.program?.version),
      outdated,
      healthy: process?.cri === 'serving' && process.config === config.path && process.version === version,
    },
    files: [
      ...(config.isShared ? [] : [file(CONTAINERD_CONFIG, 'config.toml.hbs', '600')]),
      ...Object.keys(texts).map((path) => file(path, 'shared.hbs', '600')),
      ...(unit.own ? [file(CONTAINERD_UNIT, 'containerd.service.hbs', '644')] : []),
      ...(hasProxy ||
      (!unit.own && (needsDropIn || install || !config.isShared || settings.containerd_restart_on_cert_change))
        ? [dropIn]
        : []),
      ...(hasProxy ? [file(HOST_PATHS.containerd_proxy, 'proxy.env.hbs', '600')] : []),
      ...registries.files,
    ],
    runtime: {
      // A config of tsplay's that the unit does not read is not in the way.
      found: new Map([...found.files].filter(([path]) => path !== CONTAINERD_CONFIG || path === config.path)),
      programs: [
        ...(install ? PROGRAMS.map((name) => `${dirname(INSTALLED)}/${name}`) : []),
        ...(runc.install ? ['/usr/local/sbin/runc'] : []),
      ],
      unsettled: outdated || host.files.has(HOST_PATHS.containerd_rollback),
      batch: membership.member ? settings.containerd_restart_batch : 0,
    },
    artifacts: [...(install ? [archive(version)] : []), ...(runc.install ? [published.runc(runc.version)] : [])],
    wishes,
    differences: membership.member
      ? [...differencesOf(found, situation, version, runc.version), ...config.differences]
      : [],
    refusals: [
      ...hiddenRegistries(config.hosts.own, found.files),
      ...(membership.member ? unknownOnMember(situation, found, config.isShared) : []),
      ...config.refusals,
    ],
    warnings: [
      ...config.warnings,
      ...cgroupWarnings(situation, wanted.cgroup_driver, version),
      ...(install && !settings.containerd_version && fallback.whyOld
        ? [`Hosts with no containerd get ${fallback.version}, which no longer gets fixes, because ${fallback.whyOld}.`]
        : []),
    ],
  };
}

function differencesOf(
  found: Containerd,
  { declared: { settings } }: Situation,
  version: string,
  runc: string,
): Difference[] {
  const pairs: [keyof Settings, string, string | null | undefined][] = [
    ['containerd_version', version, found.process?.version],
    ['runc_version', runc, found.runc?.version],
    ...KEPT.map((key): [keyof Settings, string, string | undefined] => [
      `containerd_${key}`,
      settings[`containerd_${key}`],
      found.settings[key],
    ]),
  ];
  return pairs
    .filter(([, declared, running]) => declared && declared !== running)
    .map(([setting, declared, running]) => ({ setting, key: setting, of: 'node', declared, running: running || null }));
}
