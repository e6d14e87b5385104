import { existsSync, statSync } from 'node:fs';
import { isDict, own } from '../../../document/value.js';
import { type Context, defineModule, type Plan, type Value } from '../../../modules/authoring.js';
import type { Scope } from '../../../template/template.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSettings, readSome } from '../../settings/read.js';
import { variablesOf } from '../inventory.js';
import { type Member, memberAt, running, type Survey, unreachable } from '../model.js';
import { caKeeper } from '../plan/ca.js';
import { planClient } from '../plan/client.js';
import { planJoin, planMembership, planRetirement } from '../plan/membership.js';
import { delegateOf, groupRefusals, preflight } from '../plan/preflight.js';
import { planRestore } from '../plan/restore.js';
import { judgeMember, judgeRestart, planRollout, planTurn, supposedMembers } from '../plan/rollout.js';
import { planSnapshot, stamp } from '../plan/snapshot.js';
import { planStart } from '../plan/start.js';
import { controllerPath, etcdSettings } from '../settings.js';
import { compared, conclude, fact, participants, SETS_FACTS } from './facts.js';

/** The surveys among the results of a loop. A host that could not be reached has none. */
const surveysIn = (results: readonly Value[]): Survey[] =>
  results.flatMap((result) => (isDict(result) && isDict(result.survey) ? (result.survey as Survey) : []));

function membersByNow({ scope, check }: Context): Member[] {
  const members = fact(scope, 'etcd_members');
  if (!check) return members;
  return supposedMembers(members, participants(scope), fact(scope, 'etcd_start').hosts, fact(scope, 'etcd_membership'));
}

const named = (scope: Scope): string[] => readSome(etcdSettings, ['etcd_remove_members'], scope).etcd_remove_members;

/** Each hands what is known to one function of ../plan, and keeps its answer as a fact. */
const DECISIONS = {
  data_dir: (context) =>
    conclude(context, { etcd_own_data_dir: readSome(etcdSettings, ['etcd_data_dir'], context.scope).etcd_data_dir }),

  group(context, results) {
    const group = { names: hostsIn(context.scope, 'etcd'), hosts: surveysIn(results) };
    const views = {
      delegate: delegateOf(group) ?? '',
      is_running: running(group).length > 0,
      ca_keeper: caKeeper(group),
    };
    return conclude(
      context,
      { etcd_group: { ...group, ...views }, etcd_members: [] },
      { refusals: groupRefusals(group) },
    );
  },

  safety(context) {
    const { scope } = context;
    return conclude(context, {}, { refusals: preflight(fact(scope, 'etcd_group'), participants(scope), named(scope)) });
  },

  start(context) {
    const { scope } = context;
    const etcd_start = planStart(fact(scope, 'etcd_group'), compared(scope), fact(scope, 'etcd_members'));
    return conclude(context, { etcd_start }, etcd_start);
  },

  membership(context) {
    const { scope, check } = context;
    const group = fact(scope, 'etcd_group');
    const etcd_membership = planMembership({
      group,
      participants: participants(scope),
      members: fact(scope, 'etcd_members'),
      started: fact(scope, 'etcd_start').hosts,
      named: named(scope),
      unreachableNames: unreachable(group).map((host) =>
        String(own(variablesOf(scope, host), 'etcd_member_name') || host),
      ),
      inventory: hostsIn(scope, 'all'),
      check,
    });
    return conclude(context, { etcd_membership }, etcd_membership);
  },

  join(context) {
    const { scope, check } = context;
    const { peers, refusals } = planJoin(fact(scope, 'etcd_self').identity, fact(scope, 'etcd_members'), check);
    return conclude(context, { etcd_join: { peers } }, { refusals });
  },

  retirement(context, results) {
    const { scope } = context;
    const { leaving } = fact(scope, 'etcd_membership');
    const etcd_retirement = planRetirement(leaving, surveysIn(results), participants(scope));
    return conclude(context, { etcd_retirement }, etcd_retirement);
  },

  rollout(context) {
    const { scope } = context;
    const etcd_rollout = planRollout(compared(scope), membersByNow(context), fact(scope, 'etcd_start').hosts);
    return conclude(context, { etcd_rollout }, etcd_rollout);
  },

  turn(context) {
    const etcd_turn = planTurn(fact(context.scope, 'etcd_self'), membersByNow(context));
    return conclude(context, { etcd_turn }, etcd_turn);
  },

  restarted: (context) =>
    conclude(context, {}, judgeRestart(fact(context.scope, 'etcd_self'), fact(context.scope, 'etcd_process'))),

  end(context) {
    const { scope } = context;
    const self = fact(scope, 'etcd_self');
    const isSettled = fact(scope, 'etcd_rollout').settled.includes(self.host) && !context.check;
    const entry = isSettled ? memberAt(fact(scope, 'etcd_members'), self.identity) : undefined;
    return conclude(context, {}, judgeMember(self, fact(scope, 'etcd_process'), entry));
  },

  snapshot(context) {
    const { scope } = context;
    const { etcd_snapshot_dir: folder } = readSome(etcdSettings, ['etcd_snapshot_dir'], scope);
    const members = fact(scope, 'etcd_members');
    const etcd_snapshot = planSnapshot(fact(scope, 'etcd_group'), members, folder, new Date());
    return conclude(context, { etcd_snapshot }, etcd_snapshot);
  },

  copy(context) {
    const { etcd_snapshot_file } = readSome(etcdSettings, ['etcd_snapshot_file'], context.scope);
    const path = controllerPath(etcd_snapshot_file || `etcd-${stamp(new Date())}.db`);
    const refusals = existsSync(path) ? [`${path} exists. Give etcd_snapshot_file the name of a new file.`] : [];
    return conclude(context, { etcd_snapshot_copy: path }, { refusals });
  },

  restore(context) {
    const { scope } = context;
    const settings = readSettings(etcdSettings, scope);
    const { etcd_snapshot_file: written, etcd_snapshot_host: host } = settings;
    const file = host || !written ? written : controllerPath(written);
    const restore = planRestore({
      group: fact(scope, 'etcd_group'),
      participants: participants(scope),
      inventory: hostsIn(scope, 'all'),
      snapshot: { file, host, isOnController: !host && !!statSync(file, { throwIfNoEntry: false })?.isFile() },
      needsOwnCa: settings.etcd_tls && !settings.etcd_ca_cert_file,
      revisionBump: settings.etcd_restore_revision_bump,
      now: new Date(),
    });
    return conclude(context, { etcd_restore: { ...restore, file, host } }, restore);
  },

  client(context) {
    const { scope, check } = context;
    const { etcd_client_dir } = readSome(etcdSettings, ['etcd_client_dir'], scope);
    const etcd_client = planClient(fact(scope, 'etcd_group'), fact(scope, 'etcd_members'), etcd_client_dir, check);
    return conclude(context, { etcd_client }, etcd_client);
  },
} satisfies Record<string, (context: Context, results: readonly Value[]) => Plan>;

export const etcdPlan = defineModule({
  name: 'etcd_plan',
  description:
    'Makes one decision about the etcd cluster from the facts so far, and touches no host. It fails with every reason why the run must not go on.',
  example: '- etcd_plan: { decide: rollout }',
  args: {
    decide: {
      type: 'str',
      choices: Object.keys(DECISIONS) as (keyof typeof DECISIONS)[],
      required: true,
      description: 'Which.',
    },
    surveys: { type: 'list', default: [] as Value[], description: 'The results of a loop over `etcd_survey`.' },
  },
  ...SETS_FACTS,
  plan: ({ decide, surveys }, context) => DECISIONS[decide](context, surveys),
});
