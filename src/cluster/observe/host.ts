import type { Dict, Value } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { type Distribution, otherDistributions } from '../distributions.js';
import { ETCD_MANIFEST, HOST_PATHS } from '../host-paths.js';
import {
  type Answers,
  type Asker,
  ask,
  contents,
  contentsIn,
  existing,
  linesOf,
  parsed,
  Unreadable,
} from './answers.js';
import { type Applied, readApplied } from './applied.js';
import { NOT_ROOT } from './cluster.js';
import { CONTAINERD_QUESTIONS, type Containerd, type ContainerdQuestion, readContainerd } from './containerd.js';
import { type CredentialQuestion, type Credentials, credentialQuestions, readCredentials } from './credentials.js';
import { mappingIn } from './documents.js';
import { type Kubelet, type KubeletAnswers, kubeletQuestions, readKubelet } from './kubelet.js';
import { MACHINE_QUESTIONS, type Machine, type MachineQuestion, readMachine } from './machine.js';
import { readResolved } from './names.js';
import { type Running, readRunning } from './running.js';
import { readStamps, type Stamps, stampQuestion } from './stamps.js';

/** One host, as one probe found it. */
export interface Host extends Credentials {
  readonly machine: Machine;
  /** Those of the paths that tell what the host is to a cluster which exist. */
  readonly files: ReadonlySet<string>;
  /** The marker of an upgrade that was cut off. */
  readonly upgrading: { readonly uncordon: boolean } | null;
  /** The files that a rollout which was cut off had set out to change. */
  readonly reconfiguring: readonly string[];
  readonly applied: Applied;
  readonly running: Running;
  /** Every answer, for the parts of `upkeep` to read their own. A question that was not asked has none. */
  readonly upkeep: Partial<Answers<string>>;
  readonly kubelet: Kubelet;
  /** Those of the cluster's `hostsEntries` that the host finds by itself. */
  readonly resolves: readonly string[];
  /** The config of tsplay's relay to the API servers, if the host has one. */
  readonly apiRelay: string | null;
  /** The patches that kubeadm was last given, by file name. */
  readonly patches: ReadonlyMap<string, Value>;
  /** Null under k3s and k8e, which bring their own, and on a host with no systemd. */
  readonly containerd: Containerd | null;
  /** k3s's config.yaml, the files that tsplay keeps beside it, and those of them that are newer than the process. */
  readonly k3s: { readonly config: Dict; readonly files: Stamps; readonly edited: readonly string[] } | null;
}

export const SAVED_PATHS = `${HOST_PATHS.apply_rollback}/paths`;

/** Its first line gives the format of the folder. */
export function readSavedPaths(text: string | undefined): string[] {
  if (text === undefined) return [];
  const [format, ...paths] = text.trimEnd().split('\n');
  return parsed(SAVED_PATHS, 'a list of format 1', () => (format === 'version: 1' ? paths : undefined));
}

type Question = 'user' | 'files' | 'texts' | 'kubelet' | 'kubeletFlags' | CredentialQuestion | MachineQuestion;

export interface HostAnswers {
  readonly answers: Answers<Question> &
    KubeletAnswers &
    Partial<Answers<ContainerdQuestion | 'resolves' | 'advertised'>>;
  readonly facts: Dict;
  /** The controller's clock before and after, so that a slow link cannot pass for skew. */
  readonly between: readonly [number, number];
}

function editedQuestion({ name }: Distribution, files: Script): Script {
  return sh`for unit in ${name} ${`${name}-agent`}; do
  systemctl is-active --quiet "$unit" || continue
  since=$(date -u -d "$(TZ=UTC systemctl show "$unit" --property ExecMainStartTimestamp --value)" +%s)
  find ${files} -type f -newermt "@$((since + 1))" 2>/dev/null
done; :`;
}

/** `facts` starts the gathering of facts, which then shares the round trip, as the questions in `more` do. */
export async function askHost(
  host: Asker,
  distribution: Distribution,
  facts: () => Promise<Dict>,
  more: Readonly<Record<string, Script>> = {},
): Promise<HostAnswers> {
  const { config_dir, kubelet_kubeconfig, control_plane_state, steps } = distribution;
  const others = otherDistributions(distribution).map((other) => other.kubelet_kubeconfig);
  const { join_marker, upgrade_marker, containerd_rollback, k3s_rollback, kubeadm_patches } = HOST_PATHS;
  const joinedWith: Script = steps === 'kubeadm' ? sh`${kubeadm_patches}/*.json` : sh`${config_dir}/config.yaml`;
  const k3sFiles = sh`${config_dir}/config.yaml.d/50-tsplay.yaml ${config_dir}/registries.yaml ${config_dir}/tsplay-certs/* ${config_dir}/tsplay-proxy.env`;
  const questions = {
    user: sh`id -u`,
    files: existing([
      join_marker,
      containerd_rollback,
      k3s_rollback,
      ETCD_MANIFEST,
      kubelet_kubeconfig,
      control_plane_state,
      ...others,
    ]),
    texts: contents(sh`${upgrade_marker} ${HOST_PATHS.api_relay} ${HOST_PATHS.applied} ${SAVED_PATHS} ${joinedWith}`),
    ...kubeletQuestions(distribution),
    ...credentialQuestions(distribution),
    ...MACHINE_QUESTIONS,
    ...(steps === 'kubeadm'
      ? CONTAINERD_QUESTIONS
      : { stamps: stampQuestion(k3sFiles), edited: editedQuestion(distribution, k3sFiles) }),
    ...more,
  };
  const now = (): number => Math.floor(Date.now() / 1000);
  const before = now();
  const [gathered, answers] = await Promise.all([facts(), ask<Question>(host, questions)]);
  return { answers, facts: gathered, between: [before, now()] };
}

export function readHost(given: HostAnswers, distribution: Distribution): Host {
  const { answers } = given;
  if (answers.user.out.trim() !== '0') throw new Unreadable("the host's state", NOT_ROOT);
  const machine = readMachine(given.answers, given.facts, given.between);
  const files = new Set(linesOf(answers.files, 'the list of files'));
  const texts = contentsIn(answers.texts, "tsplay's files");
  const marker = texts.get(HOST_PATHS.upgrade_marker);
  const patches = [...texts].filter(([path]) => path.startsWith(`${HOST_PATHS.kubeadm_patches}/`));
  const k3sConfig = `${distribution.config_dir}/config.yaml`;
  const { stamps } = answers;
  const isKubeadm = distribution.steps === 'kubeadm';
  return {
    machine,
    files,
    ...readCredentials(answers, distribution, files.has(HOST_PATHS.join_marker)),
    upgrading: marker === undefined ? null : readUpgradeMarker(marker),
    reconfiguring: readSavedPaths(texts.get(SAVED_PATHS)),
    applied: readApplied(texts.get(HOST_PATHS.applied) ?? '', HOST_PATHS.applied),
    running: readRunning(answers),
    upkeep: answers,
    kubelet: readKubelet(answers, machine.systemd),
    resolves: readResolved(answers.resolves),
    apiRelay: texts.get(HOST_PATHS.api_relay) ?? null,
    patches: new Map(
      patches.map(([path, text]) => [path.replace(/.*\//, ''), parsed<Value>(path, 'JSON', () => JSON.parse(text))]),
    ),
    containerd: isKubeadm && machine.systemd ? readContainerd(answers as Answers<ContainerdQuestion>) : null,
    k3s:
      !isKubeadm && stamps
        ? {
            config: mappingIn(texts.get(k3sConfig) ?? '', k3sConfig),
            files: readStamps(stamps),
            edited: answers.edited ? linesOf(answers.edited, 'the newer files') : [],
          }
        : null,
  };
}

function readUpgradeMarker(text: string): { uncordon: boolean } {
  const { version, uncordon } = mappingIn(text, HOST_PATHS.upgrade_marker);
  return parsed(HOST_PATHS.upgrade_marker, 'a marker of format 1', () =>
    version === 1 && typeof uncordon === 'boolean' ? { uncordon } : undefined,
  );
}
