import type { Dict } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { CRI_1X, criKeys, formatOf } from '../containerd/keys.js';
import { tableAt, textsAt, tomlIn } from '../containerd/toml.js';
import { CERTS_DIR, CONTAINERD_CONFIG, CONTAINERD_DROP_IN, CONTAINERD_UNIT, HOST_PATHS } from '../host-paths.js';
import { withoutEmpty } from '../plan/merge.js';
import { isBefore } from '../version.js';
import { type Answer, type Answers, causeOf, linesOf, parsed, textOf } from './answers.js';
import { type ConfigFiles, FILE_QUESTIONS, type FileQuestion, readConfigFiles } from './containerd-files.js';
import { textAt, valueAt } from './documents.js';
import { readStamps, type Stamps, stampQuestion } from './stamps.js';

/** What a node's pods depend on. The keys are those of the settings, without "containerd_". */
export type ContainerdSettings = Record<
  'root' | 'state' | 'snapshotter' | 'cgroup_driver' | 'cni_bin_dir' | 'cni_conf_dir' | 'sandbox_image',
  string
>;

export const DEFAULTS = {
  root: '/var/lib/containerd',
  state: '/run/containerd',
  snapshotter: 'overlayfs',
  cni_bin_dir: '/opt/cni/bin',
  cni_conf_dir: '/etc/cni/net.d',
} as const;

/** Null if it is not installed. One that does not run has no version, and says why. */
export type Program = { readonly path: string; readonly version: string | null; readonly failure?: string } | null;

export interface Process {
  readonly pid: number;
  readonly version: string | null;
  /** The config that its command line names. */
  readonly config: string;
  /** A config that the CRI plugin rejects leaves containerd itself up, so "active" proves nothing. */
  readonly cri: 'serving' | 'failed' | 'silent';
}

export interface Containerd extends ConfigFiles {
  readonly program: Program;
  readonly runc: Program;
  readonly process: Process | null;
  /** Null if systemd has none. `command` is that of the process, or else the one that it would be started with. */
  readonly unit: { readonly ours: boolean; readonly command: readonly string[] } | null;
  /** Whether the process is not the binary, unit or config that is on disk. */
  readonly outdated: boolean;
  /** Its own account of its config, with every default and without passwords. Null if it gives none. */
  readonly dump: Dict | null;
  /** The plugins of the process, by their full names. */
  readonly plugins: readonly string[];
  /** What it would start with, and what it runs with. */
  readonly configured: Partial<ContainerdSettings>;
  readonly settings: Partial<ContainerdSettings>;
  /** Why its config could not be read, if it could not. */
  readonly configFailure?: string;
  readonly files: Stamps;
  /** HTTP_PROXY, HTTPS_PROXY and NO_PROXY, as the process has them in either case. */
  readonly environment: Readonly<Record<string, string>>;
}

export type ProcessQuestion = 'unit' | 'program' | 'commandLine' | 'processVersion' | 'plugins';

export const PROCESS_QUESTIONS: Record<ProcessQuestion, Script> = {
  unit: sh`unit=$(TZ=UTC systemctl show containerd --property MainPID,ExecStart,NeedDaemonReload,FragmentPath,ExecMainStartTimestamp) && printf '%s\n' "$unit"`,
  program: sh`pid=$(printf '%s\n' "$unit" | sed -n 's/^MainPID=\([1-9].*\)/\1/p')
binary=$(printf '%s\n' "$unit" | sed -n 's|^ExecStart={ path=\([^;]*/containerd\) ;.*|\1|p')
[ -x "$binary" ] || binary=$(command -v containerd)
[ -z "$binary" ] || { echo "$binary"; "$binary" --version; }`,
  commandLine: sh`[ -z "$pid" ] || tr '\0' '\n' <"/proc/$pid/cmdline"`,
  processVersion: sh`[ -z "$pid" ] || if [ "/proc/$pid/exe" -ef "$binary" ]; then echo same; else "/proc/$pid/exe" --version; fi`,
  plugins: sh`ctr() { timeout 30 "\${binary%/*}/ctr" --address ${HOST_PATHS.containerd_socket} "$@"; }
[ -z "$pid" ] || ctr plugins list`,
};

export type ContainerdQuestion =
  ProcessQuestion | FileQuestion | 'runc' | 'dump' | 'openRoot' | 'container' | 'stamps' | 'environment';

const LOADED = HOST_PATHS.loaded_config;

export const CONTAINERD_QUESTIONS: Record<ContainerdQuestion, Script> = {
  ...PROCESS_QUESTIONS,
  runc: sh`! command -v runc || runc --version`,
  // Of the config that the process loaded.
  dump: sh`named=$(if [ "$pid" ]; then tr '\0' ' ' <"/proc/$pid/cmdline"; else printf '%s\n' "$unit"; fi | sed -n 's/.* --\?c\(onfig\)\?[ =]\([^ ]*\).*/\2/p')
named=\${named:-${CONTAINERD_CONFIG}} dump=
if [ "$pid" ] && [ -e ${LOADED} ] && ! cmp -s "$named" ${LOADED}; then config=${LOADED}; else config=$named; fi
[ -z "$binary" ] || { dump=$("$binary" --config "$config" config dump) && printf '%s\n' "$dump" | grep -Eiv '^ *(password|auth|identitytoken) ='; }`,
  // Without a record of what it loaded, the file may have been edited since. The process and its containers cannot lie.
  openRoot: sh`[ -z "$pid" ] || [ -e ${LOADED} ] || {
  root=$(ls -l "/proc/$pid/fd" | sed -n 's|.* -> \(.*\)/io.containerd.metadata.v1.bolt/meta.db$|\1|p' | head -n 1)
  [ "$root" -ef "$(printf '%s\n' "$dump" | sed -n "s/^root = [\"']\(.*\).$/\1/p")" ] || echo "$root"
}`,
  container: sh`[ -z "$pid" ] || [ -e ${LOADED} ] || {
  first=$(ctr --namespace k8s.io containers list --quiet runtime.name==io.containerd.runc.v2 | head -n 1)
  [ -z "$first" ] || ctr --namespace k8s.io containers info "$first" | grep -E '^ *"(Snapshotter|cgroupsPath)":'
}`,
  stamps: stampQuestion(
    sh`"$named" ${[CONTAINERD_CONFIG, CONTAINERD_UNIT, CONTAINERD_DROP_IN, HOST_PATHS.containerd_proxy, LOADED]} ${CERTS_DIR}/*/hosts.toml ${CERTS_DIR}/*/tsplay-*`,
  ),
  environment: sh`[ -z "$pid" ] || tr '\0' '\n' <"/proc/$pid/environ" | sed -n '/^\(https\?\|no\)_proxy=./Ip'`,
  ...FILE_QUESTIONS,
};

/** Debian prints 1.6.20~ds1 and Ubuntu 1.7.12-0ubuntu2. Only a pre-release suffix is part of the version. */
export function versionIn(printed: string, what: string): string {
  return parsed(
    `the version of ${what}`,
    'a version',
    () => /\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.?\d+)?/.exec(printed)?.[0],
  );
}

function readProgram(answer: Answer, name: string): Program {
  const [path, printed = ''] = answer.out.split('\n');
  if (!path) return null;
  return answer.rc === 0
    ? { path, version: versionIn(printed, name) }
    : { path, version: null, failure: causeOf(answer) };
}

export function readProcess(answers: Answers<ProcessQuestion>): Process | null {
  const unit = textOf(answers.unit, "containerd's unit");
  const pid = Number(parsed("containerd's unit", 'what systemd prints', () => /^MainPID=(\d+)$/m.exec(unit)?.[1]));
  if (pid === 0) return null;
  const { commandLine, processVersion, plugins } = answers;
  const states = plugins.out.split('\n').filter((line) => /^io\.containerd\.(grpc\.v1 +cri|cri\.v1) /.test(line));
  const serves = states.some((line) => /grpc\.v1.* ok\s*$/.test(line));
  const ended = processVersion.rc !== 0;
  const isOnDisk = processVersion.out.trim() === 'same';
  return {
    pid,
    version: ended
      ? null
      : isOnDisk
        ? (readProgram(answers.program, 'containerd')?.version ?? null)
        : versionIn(processVersion.out, 'containerd'),
    config: configIn(commandLine.out.split('\n')),
    cri: states.some((line) => / (error|skip)\s*$/.test(line)) ? 'failed' : serves ? 'serving' : 'silent',
  };
}

function flagIn(command: readonly string[], name: string): string | undefined {
  return new RegExp(`^--?(?:${name})[\n=](.*)$`, 'm').exec(command.join('\n'))?.[1];
}

export const configIn = (command: readonly string[]): string => flagIn(command, 'config|c') ?? CONTAINERD_CONFIG;

export function readContainerd(answers: Answers<ContainerdQuestion>): Containerd {
  const process = readProcess(answers);
  const program = readProgram(answers.program, 'containerd');
  const files = new Map(readStamps(answers.stamps));
  const loaded = files.get(LOADED);
  files.delete(LOADED);
  const command = process
    ? answers.commandLine.out.trimEnd().split('\n')
    : (/^ExecStart=.* argv\[\]=(.*?) ; ignore_errors=/m.exec(answers.unit.out)?.[1]?.split(' ') ?? []);
  const ours = files.get(CONTAINERD_UNIT)?.ours === true;
  const dump = program && answers.dump.rc === 0 ? dumpIn(answers.dump.out) : null;
  const config = readConfigFiles(answers, configIn(command), dump, isBefore(program?.version ?? '2.0', '2.0'));
  const { configPath, editedSinceStart } = config;
  // Without a record of the config that it loaded, only the file's time tells.
  const isEdited = loaded ? loaded.sha1 !== files.get(configPath)?.sha1 : editedSinceStart.includes(configPath);
  const flags = withoutEmpty({ root: flagIn(command, 'root') ?? '', state: flagIn(command, 'state') ?? '' });
  const dumped = { ...(dump && settingsIn(dump)), ...flags };
  const written = {
    ...DEFAULTS,
    cgroup_driver: 'cgroupfs',
    ...withoutEmpty(settingsIn(config.config ?? {})),
    ...flags,
  };
  // Someone else's unit, and a binary of the same version, may change with no harm to anything that is declared.
  const isCurrent = ours
    ? loaded && answers.processVersion.out.trim() === 'same' && /^NeedDaemonReload=no$/m.test(answers.unit.out)
    : process?.version === program?.version;
  return {
    ...config,
    program,
    runc: readProgram(answers.runc, 'runc'),
    process,
    unit: ours || /^FragmentPath=./m.test(answers.unit.out) ? { ours, command } : null,
    outdated: process !== null && (!isCurrent || isEdited || editedSinceStart.some((path) => path !== configPath)),
    dump,
    plugins: [...answers.plugins.out.matchAll(/^(io\.\S+) +(\S+)/gm)].map(([, type, id]) => `${type}.${id}`),
    configured: loaded && isEdited ? written : dumped,
    settings: { ...dumped, ...((!dump || isEdited || !files.has(configPath)) && settingsSeen(answers)) },
    configFailure: answers.dump.rc === 0 ? undefined : causeOf(answers.dump),
    files,
    environment: environmentIn(linesOf(answers.environment, "containerd's environment")),
  };
}

/** Go reads the name in capitals first. */
function environmentIn(lines: readonly string[]): Record<string, string> {
  const pairs = lines.toSorted().map((line) => /^(\w+)=(.*)$/.exec(line) ?? []);
  return Object.fromEntries(pairs.toReversed().map(([, name = '', value = '']) => [name.toUpperCase(), value]));
}

function dumpIn(text: string): Dict {
  return parsed("containerd's config", 'what "containerd config dump" prints', () => {
    const value = tomlIn(text);
    return typeof value !== 'string' && textAt(value, 'root') ? value : undefined;
  });
}

/** The runtime whose options say how cgroups are managed: the default one if it is of runc's kind. */
export function mainRuntime(config: Dict): string {
  const keys = criKeys(formatOf(config));
  const name = textAt(config, ...keys.default_runtime);
  return /\.runc\./.test(textAt(config, ...keys.runtimes, name, 'runtime_type')) ? name : 'runc';
}

export function settingsIn(config: Dict): ContainerdSettings {
  const keys = criKeys(formatOf(config));
  const cni = tableAt(config, ...keys.cni);
  const options = tableAt(config, ...keys.runtimes, mainRuntime(config), 'options');
  const isSystemd =
    Object.entries(options).some(([name, value]) => /^systemdcgroup$/i.test(name) && value === true) ||
    valueAt(config, 'plugins', CRI_1X, 'systemd_cgroup') === true;
  return {
    root: textAt(config, 'root'),
    state: textAt(config, 'state'),
    snapshotter: textAt(config, ...keys.snapshotter),
    cgroup_driver: valueAt(config, ...keys.runtimes) === undefined ? '' : isSystemd ? 'systemd' : 'cgroupfs',
    cni_bin_dir: textAt(cni, 'bin_dir') || (textsAt(cni, 'bin_dirs')[0] ?? ''),
    cni_conf_dir: textAt(cni, 'conf_dir'),
    sandbox_image: textAt(config, ...keys.sandbox_image),
  };
}

function settingsSeen({ openRoot, container }: Answers<ContainerdQuestion>): Partial<ContainerdSettings> {
  const root = openRoot.out.trim();
  const snapshotter = /"Snapshotter": "([^"]+)"/.exec(container.out)?.[1];
  const cgroup = /"cgroupsPath": "([^"]+)"/.exec(container.out)?.[1];
  return {
    ...(root && { root }),
    ...(snapshotter && { snapshotter }),
    ...(cgroup && { cgroup_driver: cgroup.includes('.slice:') ? 'systemd' : 'cgroupfs' }),
  };
}
