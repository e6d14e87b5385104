import { rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { posix } from 'node:path';
import { controllerTemporary } from '../../../modules/files/temporary.js';
import { type Context, defineModule, type Host as Remote, TaskFailure } from '../../../modules/module.js';
import { valueLayer } from '../../../vars/resolve.js';
import { DISTRIBUTIONS } from '../../distributions.js';
import { restoreTool } from '../../etcd/plan/restore.js';
import { etcdArtifact } from '../../etcd/release.js';
import { controllerPath, etcdSettings } from '../../etcd/settings.js';
import { HOST_PATHS } from '../../host-paths.js';
import { confirm } from '../../modules/confirm.js';
import { currentPlan, planIn } from '../../modules/current-plan.js';
import { bulleted, findingsOf, hostOf, perRun, statusOf } from '../../modules/findings.js';
import { nodeFacts, observeHost, wantedIn } from '../../modules/observe.js';
import { clusterFacts } from '../../modules/status.js';
import { Unreadable } from '../../observe/answers.js';
import { certificatesDir, laidOutAs } from '../../observe/cluster.js';
import { readHost } from '../../observe/host.js';
import { askStackedEtcd, etcdClient, type StackedMember } from '../../observe/stacked-etcd.js';
import { artifactPath } from '../../plan/artifacts.js';
import { folderToEmpty } from '../../plan/kubeadm.js';
import { membership } from '../../plan/membership.js';
import type { Observed } from '../../plan/model.js';
import { checking } from '../../settings/check.js';
import { identitySettings, nodeSettings } from '../../settings/groups.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSettings, readSome, settingFaults } from '../../settings/read.js';
import { upkeepQuestions } from '../list.js';
import { readArchive } from './archive.js';
import { type Backup, backupIn } from './backup.js';
import { download } from './download.js';
import { forFounder, forJoiner, founderFiles } from './founder.js';
import { RESTORE_PATHS } from './paths.js';
import { isNewNode, planRestore, type Restore, type Turn } from './restore.js';
import { restoreSettings } from './settings.js';
import { type Holding, SURVEY_QUESTIONS, survey } from './survey.js';
import { isControlPlane } from './upkeep.js';

/** What one run knows of its restore. The backup's keys stay in here, and are never a variable. */
interface State {
  readonly backup: Backup;
  /** On the controller. */
  readonly file: string;
  /** Each host as it is, and as it would be after a reset. */
  readonly hosts: Map<string, { holding: Holding; blank: Observed }>;
  readonly serving: Map<string, StackedMember>;
  plan?: Restore;
}

const slotOf = perRun((): { state?: State } => ({}));

function stateOf(context: Context): State {
  const { state } = slotOf(context);
  if (!state) throw new TaskFailure('no backup has been read: run restore_open first');
  return state;
}

function planOf(context: Context): Restore {
  const { plan } = stateOf(context);
  if (!plan) throw new TaskFailure('the restore has not been planned: run restore_plan first');
  return plan;
}

async function open(context: Context, file: string, name: string): Promise<void> {
  const backup = backupIn(await readArchive(file, name));
  slotOf(context).state = { backup, file, hosts: new Map(), serving: new Map() };
  findingsOf(context).status = {
    cluster: forFounder(backup.cluster),
    distribution: laidOutAs(DISTRIBUTIONS.kubeadm, backup.cluster),
  };
}

export const restoreOpen = defineModule({
  name: 'restore_open',
  description:
    "Reads and checks `backup_file`. Hosts are then planned for as if they joined the backup's cluster. Run it once, delegated to `backup_host` if that is set.",
  example: 'restore_open:',
  args: {},
  control: true,
  volatile: true,
  checkVariables: (scope, { complete }) => settingFaults(restoreSettings, scope, complete),
  async plan(_, context) {
    const { backup_file, backup_host } = readSettings(restoreSettings, context.scope);
    if (backup_host === '') {
      const file = controllerPath(backup_file);
      if (!statSync(file, { throwIfNoEntry: false })?.isFile())
        throw new TaskFailure(`${file} is not a file on the controller. If a host has it, add -e backup_host=HOST.`);
      await open(context, file, file);
      return { result: {} };
    }
    if (!hostsIn(context.scope, 'all').includes(backup_host))
      throw new TaskFailure(`backup_host is ${backup_host}, which is not in the inventory`);
    const bring = async (host: Remote): Promise<undefined> => {
      const file = controllerTemporary(tmpdir());
      process.once('exit', () => rmSync(file, { force: true }));
      await download(host, backup_file, file);
      await open(context, file, `${backup_file} on ${backup_host}`);
    };
    return { result: {}, apply: bring, rehearse: bring };
  },
});

async function servingMembers(context: Context, { cluster }: Backup): Promise<StackedMember[]> {
  const { kubernetes_api_timeout } = readSome(nodeSettings, ['kubernetes_api_timeout'], context.scope);
  try {
    return (await askStackedEtcd(context, etcdClient(cluster, kubernetes_api_timeout))).filter((each) => each.healthy);
  } catch (error) {
    // An etcd that does not answer is the usual reason for a restore.
    if (error instanceof Unreadable) return [];
    throw error;
  }
}

export const restoreSurvey = defineModule({
  name: 'restore_survey',
  description: 'Reads what the host holds of a cluster, with no API server.',
  example: 'restore_survey:',
  args: {},
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  checkVariables: checking(nodeSettings),
  async plan(_, context) {
    const { scope, controller } = context;
    const { backup, hosts, serving } = stateOf(context);
    const { cluster } = backup;
    const { distribution } = statusOf(context);
    controller.setVars('set_fact', valueLayer('restore_survey', clusterFacts(cluster, distribution)));
    const upkeep = { ...upkeepQuestions(scope, cluster, distribution), ...SURVEY_QUESTIONS };
    const answers = await observeHost(context, distribution, cluster, { ...wantedIn(scope, cluster), upkeep });
    controller.setFacts(answers.facts);
    const host = readHost(answers, distribution);
    const { node_name: name, node_ip: address } = readSettings(identitySettings, scope);
    const identity = { host: hostOf(context), name, address, isControlPlane: isControlPlane(scope) };
    const wiped = { ...host, files: new Set<string>(), caHash: null, signsInAs: null };
    const found = membership(identity, wiped, cluster, distribution);
    if ('refusal' in found) throw new TaskFailure(found.refusal);
    const holding = await survey(context, host, { ...identity, name: found.name, address: found.address }, backup);
    const blank = { distribution, cluster, host: wiped, membership: { ...found, needsReset: holding.holdsSomething } };
    if (host.running.processes.has('etcd') && host.caHash === cluster.caHash)
      for (const member of await servingMembers(context, backup)) serving.set(member.id, member);
    hosts.set(identity.host, { holding, blank });
    return { result: {} };
  },
});

/** The settings by which an inventory shows that it describes another cluster. */
const IDENTIFYING = ['cluster_name', 'control_plane_endpoint', 'pod_subnet', 'service_subnet', 'dns_domain'];

export const restorePlan = defineModule({
  name: 'restore_plan',
  description:
    'Decides what becomes of each host and sets the fact `restore`, or fails with every reason not to. Run it once.',
  example: 'restore_plan:',
  args: {},
  control: true,
  setsVariables: 'unknown',
  plan(_, context) {
    const { scope, controller } = context;
    const state = stateOf(context);
    const { backup, hosts } = state;
    const self = hosts.get(hostOf(context));
    if (!self) throw new TaskFailure('the host has not been read: run restore_survey first');
    const { situation, differences } = planIn(scope, self.blank, findingsOf(context));
    const { settings, controlPlaneHosts: controlPlane } = situation.declared;
    const workers = [...new Set([...hostsIn(scope, 'kube_node'), ...hostsIn(scope, 'k8s_cluster')])].filter(
      (host) => !controlPlane.includes(host),
    );
    const entries = Object.entries(settings.hosts_entries);
    const plan = planRestore({
      ...{ backup, controlPlane, workers, version: settings.kubernetes_version, now: new Date() },
      holdings: [...controlPlane, ...workers].flatMap((host) => hosts.get(host)?.holding ?? []),
      hostsEntries: Object.fromEntries(entries.flatMap(([names, ip]) => names.split(/ +/).map((name) => [name, ip]))),
      serving: [...state.serving.values()],
    });
    const others = differences
      .filter(({ of, setting }) => of === 'cluster' && IDENTIFYING.includes(setting ?? ''))
      .map(
        ({ setting, running, declared }) =>
          `The backup is from another cluster than the inventory's: its ${setting} is ${running ?? 'unset'}, and not ${declared}.`,
      );
    const refusals = [...plan.refusals, ...others];
    if (refusals.length > 0) throw new TaskFailure(bulleted('Nothing was changed:', refusals));
    for (const warning of plan.warnings) context.warn(warning);
    state.plan = plan;
    const restore = {
      file: state.file,
      first: controlPlane.find((host) => plan.turns.get(host)?.part !== 'joins') ?? '',
      deleted: plan.deleted,
      tool: restoreTool(backup.etcd),
      paths: RESTORE_PATHS,
      timeout: Math.max(settings.kubeadm_timeout, settings.node_ready_timeout),
      kubelet_port: backup.cluster.kubelet.port ?? 10250,
    };
    controller.setVars('set_fact', valueLayer('restore_plan', { restore }));
    return { result: {} };
  },
});

export const restorePart = defineModule({
  name: 'restore_part',
  description:
    "Sets the fact `restore_self` to the host's part in the restore, and `node_plan` if it is to be a new node.",
  example: 'restore_part:',
  args: {},
  control: true,
  setsVariables: 'unknown',
  plan(_, context) {
    const { scope, controller } = context;
    const { backup, hosts } = stateOf(context);
    const findings = findingsOf(context);
    const host = hostOf(context);
    const { holding, blank } = hosts.get(host) as NonNullable<ReturnType<typeof hosts.get>>;
    const { part, node, kept, unpacked, command } = planOf(context).turns.get(host) as Turn;
    const isNew = isNewNode(part);
    const observed =
      part === 'founds' ? { ...blank, cluster: statusOf(context).cluster } : forJoiner(blank, backup.cluster);
    if (isNew) {
      findings.record(host, observed);
      controller.setVars('set_fact', nodeFacts(observed, findings));
    }
    const { etcd_download_url } = readSome(etcdSettings, ['etcd_download_url'], scope);
    const release = etcdArtifact(backup.etcd, blank.host.machine.arch, etcd_download_url);
    const restore_self = {
      ...{ part, name: node, control_plane: holding.isControlPlane, holds_something: holding.holdsSomething },
      artifacts: [
        ...(command.length > 0 ? [release] : []),
        // What a host needs to join is fetched before it is reset.
        ...(isNew ? planIn(scope, observed, findings).steps.artifacts : []),
      ],
      release: artifactPath('', release),
      command: [...command],
      environment: {
        ...{ OLD_DATA_DIR: holding.dataDir, DATA_DIR: posix.dirname(unpacked), UNPACKED: unpacked, KEPT: kept },
        ...{ PARKED: RESTORE_PATHS.parked, PKI: certificatesDir(backup.cluster) },
      },
      removal: { name: holding.node ?? node, cert_dir: folderToEmpty(backup.cluster), etcd_dir: '' },
      leftovers: [
        ...[HOST_PATHS.join_marker, HOST_PATHS.upgrade_marker, RESTORE_PATHS.parked],
        ...(part === 'joins' && holding.isControlPlane ? [unpacked] : []),
      ],
    };
    controller.setVars('set_fact', valueLayer('restore_part', { restore_self }));
    return { result: {} };
  },
});

export const restoreConfirm = defineModule({
  name: 'restore_confirm',
  description: 'Shows what the restore does, and fails unless the operator agrees or `restore_confirm` is set.',
  example: 'restore_confirm:',
  args: {},
  control: true,
  async plan(_, context) {
    context.controller.tell({ type: 'answer', lines: planOf(context).summary, data: {} });
    if (context.check) return { result: { changed: true } };
    if (!readSettings(restoreSettings, context.scope).restore_confirm)
      await confirm(context, 'Restore?', '-e restore_confirm=true');
    return { result: {} };
  },
});

export const restoreFiles = defineModule({
  name: 'restore_files',
  description: 'Returns the `files` of the backup that a new control plane needs, and its `configuration` for kubeadm.',
  example: 'restore_files:',
  args: {},
  control: true,
  plan(_, context) {
    const [init = {}] = currentPlan(context).steps.kubeadm?.init ?? [];
    return { result: founderFiles(stateOf(context).backup, init) };
  },
});
