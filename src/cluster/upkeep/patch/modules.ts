import { runJob } from '../../../modules/commands/job.js';
import { type Context, defineModule, type Module, succeeded, TaskFailure } from '../../../modules/module.js';
import { finishInterrupted } from '../../../modules/system/apt-get.js';
import { lines, type Script, sh } from '../../../transport/script.js';
import { valueLayer } from '../../../vars/resolve.js';
import { joinEndpoint } from '../../addresses.js';
import { HOST_PATHS } from '../../host-paths.js';
import { currentPlan } from '../../modules/current-plan.js';
import { bulleted, NOT_OBSERVED } from '../../modules/findings.js';
import { REQUEST_SECONDS, until } from '../../modules/until.js';
import { ask, causeOf, linesOf, textOf, Unreadable } from '../../observe/answers.js';
import { mappingIn } from '../../observe/documents.js';
import type { Member } from '../../plan/model.js';
import { apiServes, unhealthyBecause } from '../../reconfigure/component-health.js';
import { checking } from '../../settings/check.js';
import { hostsIn } from '../../settings/kubernetes.js';
import { readSettings } from '../../settings/read.js';
import { installedIn, KEEP_CONFIG, MANAGERS, type Manager } from './managers.js';
import { cordonOf, FIELD_MANAGER, notBackBecause } from './node.js';
import { moved, planPatch } from './plan.js';
import { askVoters, ownVoter, quorumObjection } from './quorum.js';
import { patchSettings } from './settings.js';
import { programsToKeep, type Survey, survey } from './survey.js';
import { isUnfinished, PATCH_MARKER } from './upkeep.js';

function memberIn(context: Context): Member {
  const { situation } = currentPlan(context);
  if (!situation.cluster) throw new TaskFailure(NOT_OBSERVED);
  return { ...situation, cluster: situation.cluster };
}

function managerOf({ host: { machine } }: Member): Manager {
  const manager = MANAGERS[machine.osFamily];
  if (!manager) throw new TaskFailure(`Only hosts with apt or dnf can be patched, and this one runs ${machine.os}.`);
  return manager;
}

function surveyOf(context: Context, member: Member): Promise<Survey> {
  const { patch_hold } = readSettings(patchSettings, context.scope);
  return survey(context, managerOf(member), programsToKeep(member), patch_hold);
}

const runsEtcd = (context: Context, { declared, host }: Member): boolean =>
  hostsIn(context.scope, 'etcd').includes(declared.host) || host.running.processes.has('etcd');

const kubectlOf = ({ cluster }: Member): Script => sh`${cluster.kubectl} ${`--request-timeout=${REQUEST_SECONDS}s`}`;

const nodeQuestion = (member: Member): Script =>
  sh`${kubectlOf(member)} get --raw ${`/api/v1/nodes/${member.membership.name}`}`;

const patchUnfinished = defineModule({
  name: 'patch_unfinished',
  description: 'Returns as `unfinished` whether a patch run was cut off on the node.',
  example: 'patch_unfinished:',
  args: {},
  control: true,
  plan(_, context) {
    const { host, membership } = currentPlan(context).situation;
    return { result: { unfinished: membership.member && isUnfinished(host) } };
  },
});

const patchBegin = defineModule({
  name: 'patch_begin',
  description:
    'Checks the settings of a patch run, and sets the fact `patch_host`: those settings, its package manager and the marker.',
  example: 'patch_begin:',
  args: {},
  control: true,
  setsVariables: 'unknown',
  checkVariables: checking(patchSettings),
  plan(_, context) {
    const member = memberIn(context);
    const patch_host = {
      settings: readSettings(patchSettings, context.scope),
      manager: managerOf(member).name,
      marker: PATCH_MARKER,
    };
    context.controller.setVars('set_fact', valueLayer('patch_begin', { patch_host }));
    return { result: {} };
  },
});

const patchLook = defineModule({
  name: 'patch_look',
  description:
    'Sets the fact `node_patch`: whether the node has updates or needs a reboot, and its turn. It fails if the node cannot be patched now.',
  example: 'patch_look:',
  args: {},
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  async plan(_, context) {
    const member = memberIn(context);
    const settings = readSettings(patchSettings, context.scope);
    const found = await surveyOf(context, member);
    const { plan, refusals, warnings } = planPatch(member, found, settings, runsEtcd(context, member));
    if (refusals.length > 0) throw new TaskFailure(bulleted('No node was patched. Fix this first:', refusals));
    for (const warning of warnings) context.warn(warning);
    context.controller.setVars('set_fact', valueLayer('patch_look', { node_patch: plan }));
    return { result: {} };
  },
});

const patchSpare = defineModule({
  name: 'patch_spare',
  description: 'Fails unless etcd keeps its quorum without the host. Delegate it to `cluster_delegate`.',
  example: 'patch_spare:\ndelegate_to: "{{ cluster_delegate }}"',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const member = memberIn(context);
    const { name, node } = member.membership;
    const isEtcdHost = runsEtcd(context, member);
    if (!node?.control_plane && !isEtcdHost) return { result: {} };
    const voters = await askVoters(context, member);
    const own = ownVoter(voters, member);
    const objection = quorumObjection(voters, own, isEtcdHost);
    if (objection) throw new TaskFailure(`${name} is not patched: without it, ${objection}. Repair that first.`);
    if (own && voters.length <= 2)
      context.warn('etcd has no member to spare, so the API is down while a host reboots.');
    return { result: {} };
  },
});

const patchCordon = defineModule({
  name: 'patch_cordon',
  description:
    'Cordons the node, or lifts a cordon that it has set itself and no other. Delegate it to `cluster_delegate`.',
  example: 'patch_cordon: { cordoned: true }\ndelegate_to: "{{ cluster_delegate }}"',
  args: { cordoned: { type: 'bool', required: true, description: 'False lifts the cordon.' } },
  control: true,
  volatile: true,
  async plan({ cordoned }, context) {
    const member = memberIn(context);
    const { name } = member.membership;
    const answers = await ask(context, { node: nodeQuestion(member) });
    const cordon = cordonOf(mappingIn(textOf(answers.node, 'the node'), 'the node'));
    if (!cordoned && cordon === 'theirs') context.warn(`${name} stays cordoned, since someone else cordoned it.`);
    if (cordon !== (cordoned ? 'none' : 'ours')) return { result: { changed: false } };
    const patch = JSON.stringify({ spec: { unschedulable: cordoned || null } });
    const script = sh`${kubectlOf(member)} patch node ${name} ${`--field-manager=${FIELD_MANAGER}`} --type=merge --patch ${patch}`;
    return {
      result: { changed: true },
      apply: async (host) => void succeeded(await host.run(script), `${cordoned ? 'cordon' : 'uncordon'} ${name}`),
    };
  },
});

const LAST_LINES = 15;

const patchUpdate = defineModule({
  name: 'patch_update',
  description:
    'Updates the packages, but for the held ones, in a job that outlives the connection. It removes no package.',
  example: 'patch_update:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const member = memberIn(context);
    const manager = managerOf(member);
    const { patch_timeout: limit } = readSettings(patchSettings, context.scope);
    const { held, updates, interrupted } = await surveyOf(context, member);
    if (updates.length === 0 && !interrupted) return { result: { changed: false } };
    const environment = sh`export LC_ALL=C PATH=${HOST_PATHS.programs}`;
    return {
      result: { changed: true, updates: updates.map(({ name, version }) => `${name} ${version}`) },
      async apply(host) {
        if (interrupted) await finishInterrupted(host, { dpkg_options: KEEP_CONFIG, lock_timeout: limit });
        const script = lines(environment, manager.update(held, { lockSeconds: limit }));
        const command = { cmd: manager.name, chdir: null, strip: true };
        const job = await runJob(host, context, { command, script, limit, poll: 2 });
        if (job.failed) {
          const said = `${job.stdout ?? ''}\n${job.stderr ?? ''}`.trim().split('\n').slice(-LAST_LINES);
          throw new TaskFailure([`${manager.name} could not update the packages: ${job.msg}`, ...said].join('\n'));
        }
        const after = await ask({ probe: (question) => host.run(question) }, { list: manager.list });
        const lost = moved(held, installedIn(after.list));
        if (lost.length > 0)
          throw new TaskFailure(`${manager.name} replaced ${lost.join(', ')}, in spite of the hold.`);
        return undefined;
      },
    };
  },
});

const patchBoot = defineModule({
  name: 'patch_boot',
  description: "Returns the ID of the host's boot as `boot_id`, and its clock as `now`.",
  example: 'patch_boot:',
  args: {},
  volatile: true,
  async plan(_, context) {
    const { boot } = await ask(context, { boot: sh`cat /proc/sys/kernel/random/boot_id && date +%s` });
    const [boot_id, now] = linesOf(boot, "the host's boot");
    return { result: { boot_id, now: Number(now) } };
  },
});

async function nodeLacks(context: Context, member: Member, bootId: string, now: number): Promise<string | undefined> {
  const path = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${member.membership.name}`;
  const { node, lease } = await ask(context, {
    node: sh`${nodeQuestion(member)} && up=yes`,
    lease: sh`[ "$up" ] && ${kubectlOf(member)} get --raw ${path}`,
  });
  const failed = [node, lease].find(({ rc }) => rc !== 0);
  if (failed) return causeOf(failed);
  return notBackBecause(mappingIn(node.out, 'the node'), mappingIn(lease.out, 'the lease'), { bootId, now });
}

/** The kubelet may turn Ready through another host's API server. */
async function controlPlaneLacks(context: Context, member: Member): Promise<string | undefined> {
  const { cluster, distribution, membership } = member;
  const isPlane = membership.node?.control_plane === true;
  if (distribution.steps !== 'kubeadm' || !(isPlane || runsEtcd(context, member))) return undefined;
  if (isPlane) {
    const { api } = await ask(context, {
      api: apiServes(joinEndpoint(membership.address, cluster.apiPort), REQUEST_SECONDS),
    });
    if (api.rc !== 0) return `its API server does not serve: ${unhealthyBecause(api)}`;
  }
  try {
    return ownVoter(await askVoters(context, member), member)?.healthy === false
      ? 'its member of etcd does not serve'
      : undefined;
  } catch (error) {
    if (error instanceof Unreadable) return error.message;
    throw error;
  }
}

const patchWait = defineModule({
  name: 'patch_wait',
  description:
    "Waits until the node has reported Ready from this boot, and the host's API server and etcd serve. Delegate it to `cluster_delegate`.",
  example:
    'patch_wait: { boot_id: "{{ boot.boot_id }}", now: "{{ boot.now }}" }\ndelegate_to: "{{ cluster_delegate }}"',
  args: {
    boot_id: { type: 'str', required: true, description: 'From `patch_boot`.' },
    now: { type: 'int', required: true, description: 'Likewise. The kubelet must have renewed its lease since.' },
  },
  control: true,
  volatile: true,
  async plan({ boot_id, now }, context) {
    const member = memberIn(context);
    await until(context, member.declared.settings.node_ready_timeout, 1, async () => {
      const why = (await nodeLacks(context, member, boot_id, now)) ?? (await controlPlaneLacks(context, member));
      return why && `${member.membership.name} is not back: ${why}`;
    });
    return { result: {} };
  },
});

const patchReboot = defineModule({
  name: 'patch_reboot_needed',
  description: 'Returns as `reboot` whether the host is to be rebooted, now that it is updated.',
  example: 'patch_reboot_needed:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const member = memberIn(context);
    const settings = readSettings(patchSettings, context.scope);
    const { plan, warnings } = planPatch(member, await surveyOf(context, member), settings, false);
    for (const warning of warnings) context.warn(warning);
    return { result: { reboot: plan.reboot } };
  },
});

export const patchModules: readonly Module[] = [
  patchUnfinished,
  patchBegin,
  patchLook,
  patchSpare,
  patchCordon,
  patchUpdate,
  patchReboot,
  patchBoot,
  patchWait,
];
