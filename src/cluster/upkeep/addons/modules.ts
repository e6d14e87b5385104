import { existsSync } from 'node:fs';
import { Problems, unlessFaulty } from '../../../document/diagnostic.js';
import { type Context, defineModule, type Module, TaskFailure } from '../../../modules/module.js';
import { sh } from '../../../transport/script.js';
import { currentPlan } from '../../modules/current-plan.js';
import { bulleted, findingsOf, hostOf, NOT_OBSERVED, perRun, statusOf } from '../../modules/findings.js';
import { artifactPath } from '../../plan/artifacts.js';
import { releaseOf } from '../../plan/model.js';
import { bareRow, refused } from '../../reconfigure/row.js';
import { tableOf } from '../../reconfigure/table.js';
import { checking } from '../../settings/check.js';
import { artifactRootOf } from '../../settings/declared.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSettings } from '../../settings/read.js';
import { siteSettings } from '../images/site.js';
import { helmArtifact, pull, pulledPath } from './charts.js';
import { compare, NOTHING_LIVE } from './compare.js';
import { identityOf, loadAddons, manifestObjects } from './declared.js';
import { type AddonInputs, planAddons, type Turn } from './plan.js';
import { type Recorded, recordIn } from './record.js';
import { addonSettings, type Entry, isRemote } from './settings.js';
import { takeTurn } from './steps.js';
import { NO_CLUSTER, survey } from './survey.js';

/** What a run has found. The objects and the values stay in here, and are never a variable. */
interface State {
  readonly inputs: AddonInputs;
  readonly turns: readonly Turn[];
}

/** `record` is as this run last saw or wrote it. */
const slotOf = perRun((): { state?: State; record?: readonly Recorded[] } => ({}));

const HELM_LOCK = '/run/tsplay-helm.lock';
/** Not in /var, which may forbid running programs. */
const helmFolder = (version: string): string => `/usr/local/lib/tsplay-helm/${version}`;

/** The variables of a worker may lack the add-ons, which would then all be pruned. */
function isInCharge(context: Context): boolean {
  const planes = hostsIn(context.scope, 'kube_control_plane');
  if (!planes.includes(hostOf(context))) return false;
  const inRun = [context.scope.get('ansible_play_hosts')].flat();
  return planes.find((host) => inRun.includes(host)) === hostOf(context);
}

async function observe(context: Context, prunes: boolean): Promise<AddonInputs | undefined> {
  const settings = readSettings(addonSettings, context.scope);
  const { cluster } = statusOf(context);
  const known = [...recordIn(cluster?.addons ?? ''), ...(slotOf(context).record ?? [])];
  if (settings.addons.length + known.length === 0) return undefined;
  const { situation } = currentPlan(context);
  const kubectl = sh`${cluster?.kubectl ?? []} ${`--request-timeout=${situation.declared.settings.kubernetes_api_timeout}s`}`;
  const charts = [...settings.addons.map(identityOf), ...known].filter(({ kind }) => kind === 'chart');
  const found = cluster ? await survey(context, kubectl, charts) : NO_CLUSTER;
  const addons = await loadAddons(settings, context.scope, { version: releaseOf(situation), apis: found.apis });
  const comparison = cluster ? await compare(context, kubectl, addons, found) : NOTHING_LIVE;
  return { ...found, ...comparison, host: hostOf(context), addons, mayDelete: settings.addons_delete, prunes };
}

const checkSettings = checking(addonSettings);

const addonsPlan = defineModule({
  name: 'addons_plan',
  description:
    "Compares the add-ons with the cluster, for the run's first control-plane host. Returns the `turns` that have work, and the `helm` that they need. Delegate it to `cluster_delegate`.",
  example: 'addons_plan: { purpose: plan }\ndelegate_to: "{{ cluster_delegate }}"',
  args: {
    purpose: {
      type: 'str',
      required: true,
      choices: ['plan', 'apply', 'create'],
      description:
        '`plan` hands its differences to `plan_cluster`. The others fail on a refusal, and `create` prunes nothing.',
    },
  },
  control: true,
  volatile: true,
  checkVariables(scope, among) {
    const problems = new Problems();
    for (const entry of unlessFaulty(() => readSettings(addonSettings, scope).addons) ?? [])
      problems.attempt(() => manifestObjects(entry, scope));
    return [...checkSettings(scope, among), ...problems.all];
  },
  async plan({ purpose }, context) {
    const inputs = isInCharge(context) && (await observe(context, purpose !== 'create'));
    if (!inputs) return { result: { turns: [], helm: null } };
    const all = planAddons(inputs);
    const turns = all.filter(({ rows }) => rows.length > 0);
    const settings = readSettings(addonSettings, context.scope);
    const { declared, host, cluster } = currentPlan(context).situation;
    const { arch } = (findingsOf(context).observed(cluster?.delegate ?? '')?.host ?? host).machine;
    const artifact = helmArtifact(settings, arch);
    const archive = artifactPath(declared.artifactRoot, artifact);
    const needsHelm = turns.some(({ during }) => during.kind === 'chart');
    const rows = turns.flatMap((turn) => turn.rows);
    if (needsHelm && !settings.artifact_download && !existsSync(archive)) {
      const why = `There is no ${archive}. Run playbooks/fetch-artifacts.yaml with these addons.`;
      rows.push(bareRow(inputs.host, 'Helm', 'not in artifact_dir', artifact.version, refused('addon', why)));
    }
    const refusals = rows.filter(({ phase }) => phase === 'refused');
    if (purpose === 'plan') {
      findingsOf(context).addonRows = rows;
      for (const warning of all.flatMap(({ warnings }) => warnings)) context.warn(warning);
    } else if (refusals.length > 0) {
      const table = tableOf(refusals, (text) => context.controller.loader.secrets.mask(text));
      throw new TaskFailure(bulleted('No add-on was changed. These cannot be applied:', table));
    }
    Object.assign(slotOf(context), { state: { inputs, turns }, record: inputs.record });
    return {
      result: {
        turns: turns.map(({ during: { name } }, index) => ({ name, index })),
        helm: needsHelm ? { artifact, archive, folder: helmFolder(artifact.version) } : null,
      },
    };
  },
});

const addonTurn = defineModule({
  name: 'addon_turn',
  description: 'Applies, installs or removes one add-on, waits for it, and prunes. Delegate it to `cluster_delegate`.',
  example: 'addon_turn: { index: 0 }\ndelegate_to: "{{ cluster_delegate }}"',
  args: { index: { type: 'int', required: true, description: 'That of one of the `turns` of `addons_plan`.' } },
  control: true,
  volatile: true,
  plan({ index }, context) {
    const slot = slotOf(context);
    const { inputs, turns } = slot.state ?? {};
    const turn = turns?.[index];
    if (!inputs || !turn) throw new TaskFailure('the add-ons have not been compared: run addons_plan first');
    const { helm_version, addons_timeout } = readSettings(addonSettings, context.scope);
    return {
      result: { changed: true },
      async apply(host) {
        const { cluster, distribution } = statusOf(context);
        if (!cluster) throw new TaskFailure(NOT_OBSERVED);
        const kubectl = sh`${cluster.kubectl}`;
        const helm = sh`${`${helmFolder(helm_version)}/helm`} ${`--kubeconfig=${distribution.admin_kubeconfig}`}`;
        const tools = { host, kubectl, helm, lock: HELM_LOCK, timeout: `--timeout=${addons_timeout}s`, inputs };
        slot.record = await takeTurn(tools, turn, slot.record ?? []);
        return undefined;
      },
    };
  },
});

const chartsFetch = defineModule({
  name: 'charts_fetch',
  description: "Copies the add-ons' charts from their repositories into `artifact_dir`, unless they are there.",
  example: 'charts_fetch:',
  args: {},
  control: true,
  volatile: true,
  plan(_, { scope }) {
    const settings = readSettings(siteSettings, scope);
    const pathOf = (entry: Entry): string => pulledPath(artifactRootOf(settings), entry);
    const missing = settings.addons.filter((entry) => isRemote(entry) && !existsSync(pathOf(entry)));
    const apply = async (): Promise<undefined> => {
      for (const entry of missing) await pull(entry, pathOf(entry));
    };
    return { result: { changed: missing.length > 0 }, ...(missing.length > 0 && { apply }) };
  },
});

export const addonsModules: readonly Module[] = [addonsPlan, addonTurn, chartsFetch];
