import { isDict } from '../../document/value.js';
import { hostList } from '../../document/words.js';
import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { valueLayer } from '../../vars/resolve.js';
import type { Cluster } from '../observe/cluster.js';
import type { RuntimeChanges } from '../plan/runtime-files.js';
import { askBlockingBudgets } from '../reconfigure/budgets.js';
import { bareRow, type Row } from '../reconfigure/row.js';
import { rowOf, rowsOf } from '../reconfigure/rows.js';
import { summaryOf, tableOf } from '../reconfigure/table.js';
import { clusterRows, planWhole } from '../reconfigure/whole.js';
import { askSettings } from '../settings/groups.js';
import { hostsIn } from '../settings/kubernetes.js';
import { readSettings } from '../settings/read.js';
import { expiryOf } from '../upkeep/certificates/expiry.js';
import { upkeepRows } from '../upkeep/list.js';
import { confirm } from './confirm.js';
import { currentPlan } from './current-plan.js';
import { bulleted, findingsOf, hostOf } from './findings.js';

function tellOf({ controller }: Context, rows: readonly Row[]): void {
  for (const { phase: _, ...row } of rows) controller.tell({ type: 'difference', ...row });
}

export const clusterDifferences = defineModule({
  name: 'cluster_differences',
  description:
    'Warns of what is declared and does not run, where this playbook leaves it so. Unless the playbook is only for members, that counts under `--fail-on-change`.',
  example: 'cluster_differences: { of: node }',
  args: { of: { type: 'str', required: true, choices: ['cluster', 'node'], description: 'Whose settings.' } },
  control: true,
  plan({ of }, context) {
    const planned = currentPlan(context);
    const { situation, warnings, left } = planned;
    const { plans } = findingsOf(context);
    plans.set(hostOf(context), planned);
    const upkeep = of === 'node' && situation.membership.member ? upkeepRows(situation) : [];
    const rows =
      of === 'cluster'
        ? situation.cluster && clusterRows(situation.cluster, [...plans.values()])
        : [...left.filter((each) => each.of === 'node').map((each) => rowOf(each, situation)), ...upkeep];
    const shared = of === 'cluster' ? (rows ?? []).filter(({ phase }) => phase !== 'refused') : upkeep;
    const lines = tableOf(shared, (text) => context.controller.loader.secrets.mask(text));
    for (const warning of warnings[of]) context.warn(warning);
    if (lines.length > 0)
      context.warn(bulleted('This playbook leaves these differences, which "tsplay apply" closes:', lines));
    if (!situation.declared.settings.prepare_members_only) tellOf(context, rows ?? []);
    return { result: {} };
  },
});

export const planNode = defineModule({
  name: 'plan_node',
  description: "Lists the host's differences for `plan_cluster`. It follows `runtime_changes`.",
  example: 'plan_node:',
  args: {},
  control: true,
  plan(_, context) {
    const planned = currentPlan(context);
    const changes = context.scope.get('runtime_changes');
    if (!isDict(changes)) throw new TaskFailure("the runtime's files are not known yet: run runtime_changes first");
    const { plans, rows } = findingsOf(context);
    plans.set(hostOf(context), planned);
    const owed = [context.scope.get('tsplay_owed_handlers') ?? []].flat().map(String);
    rows.set(hostOf(context), rowsOf(planned, changes as RuntimeChanges, owed));
    for (const warning of planned.cautions) context.warn(warning);
    return { result: {} };
  },
});

async function withBudgets(rows: readonly Row[], cluster: Cluster, context: Context): Promise<Row[]> {
  const drains = ({ action }: Row): boolean => action.startsWith('drains');
  if (!rows.some(drains)) return [...rows];
  const blocking = await askBlockingBudgets(
    context,
    cluster,
    readSettings(askSettings, context.scope).kubernetes_api_timeout,
  );
  return rows.map((row) => {
    const budgets = drains(row) && blocking.get(findingsOf(context).observed(row.host)?.membership.name ?? '');
    return budgets
      ? { ...row, action: `${row.action}; the disruption budget ${budgets.join(', ')} would block the drain` }
      : row;
  });
}

/** The hosts of the run that were to be compared, and were not. */
function unknownHosts(context: Context): string[] {
  const { scope } = context;
  const { rows, etcdRows } = findingsOf(context);
  const nodes = new Set(['k8s_cluster', 'kube_control_plane', 'kube_node'].flatMap((group) => hostsIn(scope, group)));
  const all = [scope.get('ansible_play_hosts_all')].flat().map(String);
  return all.filter((host) => (nodes.has(host) && !rows.has(host)) || etcdRows.get(host) === null);
}

const askToApply = (context: Context): Promise<void> => confirm(context, 'Go ahead?', '--yes');

export const applyConfirm = defineModule({
  name: 'apply_confirm',
  description: 'Shows a message, and fails unless the operator agrees.',
  example: 'apply_confirm: { msg: control1 gets its old files back. }',
  args: { msg: { type: 'str', required: true, description: 'What is about to happen.' } },
  control: true,
  async plan({ msg }, context) {
    context.controller.tell({ type: 'answer', lines: [msg], data: {} });
    await askToApply(context);
    return { result: {} };
  },
});

/** Hosts finish in any order, and the same plan must read the same each time. */
function inPlayOrder<T>(byHost: ReadonlyMap<string, T>, { scope }: Context): T[] {
  const order = new Set([...[scope.get('ansible_play_hosts_all')].flat().map(String), ...byHost.keys()]);
  return [...order].flatMap((host) => (byHost.has(host) ? [byHost.get(host) as T] : []));
}

export const planCluster = defineModule({
  name: 'plan_cluster',
  description:
    'Puts the differences of all hosts together. Run it once, delegated to `cluster_delegate`. For `apply` it sets the fact `apply_work`, and fails if a difference cannot be closed.',
  example: 'plan_cluster: { purpose: plan }',
  args: {
    purpose: {
      type: 'str',
      required: true,
      choices: ['plan', 'apply', 'verify'],
      description: '`verify` fails if any difference is left.',
    },
    asks: { type: 'bool', default: false, description: 'Whether the operator must agree before `apply` goes on.' },
    manifest_differs: {
      type: 'bool',
      default: false,
      description: 'Whether the cluster differs from `pod_network_manifest`.',
    },
  },
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  async plan({ purpose, asks, manifest_differs }, context) {
    const { controller, check } = context;
    const findings = findingsOf(context);
    const cluster = findings.status?.cluster ?? null;
    const hosts = inPlayOrder(findings.plans, context);
    const ofHosts = inPlayOrder(findings.rows, context).flat();
    const network = { component: 'network', action: 'applies the manifest', phase: 'create' } as const;
    const found = [
      ...[...findings.etcdRows.values()].flatMap((rows) => rows ?? []),
      ...(cluster ? await withBudgets(ofHosts, cluster, context) : ofHosts),
      ...(cluster ? clusterRows(cluster, hosts) : []),
      ...findings.addonRows,
      ...(cluster && manifest_differs
        ? [
            {
              ...bareRow(cluster.delegate, 'manifest', 'other content', 'as declared', network),
              setting: 'pod_network_manifest',
            },
          ]
        : []),
    ];
    const { rows, work } = planWhole(cluster, hosts, found);
    const unknown = unknownHosts(context);
    findings.rows.clear();
    findings.addonRows = [];
    findings.etcdRows.clear();
    const tableFor = (some: readonly Row[]): string[] => tableOf(some, (text) => controller.loader.secrets.mask(text));
    if (purpose === 'verify') {
      if (rows.length > 0) throw new TaskFailure(bulleted('These differences are still there:', tableFor(rows)));
      return { result: {} };
    }
    const refused = rows.filter(({ phase }) => phase === 'refused');
    const applies = purpose === 'apply' && !check;
    const advice =
      applies || rows.length === 0
        ? ''
        : refused.length > 0
          ? ' "tsplay apply" would refuse.'
          : ' "tsplay apply" makes them.';
    const expiry = expiryOf(hosts.map(({ situation }) => situation));
    for (const warning of expiry.warnings) context.warn(warning);
    const lines = [
      ...tableFor(rows),
      ...(unknown.length > 0 ? [`${hostList(unknown)}  unknown`] : []),
      ...expiry.lines,
      summaryOf(rows, unknown) + advice,
    ];
    const differences = rows.map(({ phase, ...row }) => ({ ...row, refused: phase === 'refused' }));
    controller.tell({
      type: 'answer',
      lines,
      data: { differences, unknown, ...(expiry.first && { first_expiry: expiry.first }) },
    });
    if (!applies) tellOf(context, rows);
    if (applies && refused.length > 0)
      throw new TaskFailure(bulleted('Nothing was changed. These cannot be applied:', tableFor(refused)));
    if (applies && asks && work.any) await askToApply(context);
    const done = applies ? work : planWhole(null, [], []).work;
    controller.setVars('set_fact', valueLayer('plan_cluster', { apply_work: done }));
    return { result: {} };
  },
});
