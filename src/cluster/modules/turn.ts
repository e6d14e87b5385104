import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { valueLayer } from '../../vars/resolve.js';
import { joinEndpoint } from '../addresses.js';
import { ask, Unreadable } from '../observe/answers.js';
import { certificatesDir } from '../observe/cluster.js';
import { askStackedEtcd, etcdClient } from '../observe/stacked-etcd.js';
import type { Member } from '../plan/model.js';
import { programsOf } from '../plan/programs.js';
import { canSpare } from '../plan/quorum.js';
import { ENCRYPTION } from '../reconfigure/api-server.js';
import { changesOf } from '../reconfigure/changes.js';
import { apiServes } from '../reconfigure/component-health.js';
import { keysIn, STAGES } from '../reconfigure/encryption.js';
import { askFound } from '../reconfigure/found.js';
import { currentPlan } from './current-plan.js';
import { NOT_OBSERVED } from './findings.js';

function memberIn(context: Context): Member {
  const { situation } = currentPlan(context);
  const { cluster } = situation;
  if (!cluster) throw new TaskFailure(NOT_OBSERVED);
  return { ...situation, cluster };
}

export const nodeChanges = defineModule({
  name: 'node_changes',
  description:
    "Reads a member's files, and sets the fact `node_changes`: their new texts, and what is restarted for each.",
  example: 'node_changes: { stage: final }',
  args: {
    stage: { type: 'str', default: 'final', choices: STAGES, description: 'That of a change of `encryption_secret`.' },
    again: { type: 'bool', default: false, description: 'Whether the host has had a turn for an earlier stage.' },
  },
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  async plan({ stage, again }, context) {
    const { steps, differences } = currentPlan(context);
    const member = memberIn(context);
    const found = await askFound(context, certificatesDir(member.cluster));
    for (const files of [found.current, found.before])
      for (const key of keysIn(files.get(ENCRYPTION) ?? '')) context.controller.loader.secrets.add(key);
    const turn = {
      member,
      plan: steps.reconfigure,
      differences: again ? [] : differences.filter(({ component }) => component),
      stage,
    };
    const changes = await changesOf(context, turn, found);
    context.controller.setVars('set_fact', valueLayer('node_changes', { node_changes: changes }));
    return { result: { paths: changes.paths } };
  },
});

async function etcdObjection(
  context: Context,
  { cluster, membership, declared, ...rest }: Member,
): Promise<string | undefined> {
  const kubectl = [programsOf({ cluster, membership, declared, ...rest }).kubectl];
  const client = etcdClient({ ...cluster, kubectl }, declared.settings.kubernetes_api_timeout);
  const voters = (await askStackedEtcd(context, client)).filter(({ learner }) => !learner);
  const self = voters.find(
    ({ name, peerUrl }) => name === membership.name || peerUrl.includes(`//${joinEndpoint(membership.address, 2380)}`),
  );
  if (!self || canSpare(voters, self)) return undefined;
  const down = voters.flatMap(({ name, peerUrl, healthy }) => (healthy ? [] : name || peerUrl));
  return `Restarting etcd on ${membership.name} would break its quorum, since ${down.join(', ')} cannot serve.`;
}

async function apiObjection(context: Context, { cluster, membership, declared }: Member): Promise<string | undefined> {
  const planes = cluster.nodes.filter(({ control_plane }) => control_plane);
  if (planes.length < 2) return undefined;
  const questions = planes.map(
    ({ name, addresses }) =>
      [
        name,
        apiServes(joinEndpoint(addresses[0] ?? name, cluster.apiPort), declared.settings.kubernetes_api_timeout),
      ] as const,
  );
  const serving = Object.entries(await ask(context, Object.fromEntries(questions))).flatMap(([name, { rc }]) =>
    rc === 0 ? name : [],
  );
  return serving.join() === membership.name
    ? `${membership.name} has the only API server that serves, so it cannot be restarted.`
    : undefined;
}

export const controlPlaneSpare = defineModule({
  name: 'control_plane_spare',
  description: "Fails unless the cluster can do without one of this host's components for a while.",
  example: 'control_plane_spare: { name: etcd }',
  args: {
    name: { type: 'str', required: true, description: 'The component. Only etcd and kube-apiserver can be needed.' },
  },
  control: true,
  volatile: true,
  async plan({ name }, context) {
    const member = memberIn(context);
    const objection = await (name === 'etcd'
      ? etcdObjection(context, member)
      : name === 'kube-apiserver'
        ? apiObjection(context, member)
        : Promise.resolve(undefined)
    ).catch((error) => {
      // A member that does not run cannot list the others, and costs them nothing.
      if (error instanceof Unreadable && !member.host.running.processes.has('etcd')) return undefined;
      throw error;
    });
    if (objection) throw new TaskFailure(`${objection} Repair the others first.`);
    return { result: {} };
  },
});
