import { isDeepStrictEqual } from 'node:util';
import { unlessFaulty } from '../../document/diagnostic.js';
import { type Dict, isDict } from '../../document/value.js';
import { checkArguments } from '../../modules/arguments.js';
import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { setup } from '../../modules/system/setup.js';
import type { Scope } from '../../template/template.js';
import { Derived } from '../../vars/deferred.js';
import type { Layer } from '../../vars/layer.js';
import { valueLayer } from '../../vars/resolve.js';
import { secretsIn } from '../containerd/secrets.js';
import type { Distribution } from '../distributions.js';
import { type Cluster, certificatesDir } from '../observe/cluster.js';
import { askHost, type HostAnswers, readHost } from '../observe/host.js';
import { resolvesQuestion } from '../observe/names.js';
import { runningQuestions, type Wanted } from '../observe/running.js';
import { membership } from '../plan/membership.js';
import type { Observed } from '../plan/model.js';
import { checking } from '../settings/check.js';
import { namesCniVersion } from '../settings/declared.js';
import { identitySettings, nodeSettings, type Settings } from '../settings/groups.js';
import { hostsIn } from '../settings/kubernetes.js';
import { readSettings, readSome } from '../settings/read.js';
import { upkeepQuestions } from '../upkeep/list.js';
import { planIn } from './current-plan.js';
import { type Findings, findingsOf, hostOf, statusOf } from './findings.js';

/** "processor" brings memory and swap, without the mounts of every pod that "hardware" would list. */
export async function gatherFacts(context: Context): Promise<Dict> {
  const { result } = await setup.plan(
    checkArguments('setup', setup.args, { gather_subset: ['min', 'network', 'processor'] }),
    context,
  );
  return isDict(result.ansible_facts) ? result.ansible_facts : {};
}

/** What to ask besides the usual. A setting that cannot be read yet asks for nothing, and is judged later. */
export function wantedIn(scope: Scope, cluster: Cluster | null): Wanted {
  const read = <K extends keyof Settings>(name: K): Settings[K] | undefined =>
    unlessFaulty(() => (readSome(nodeSettings, [name], scope) as Settings)[name]);
  return {
    sysctls: Object.keys(read('configure_os_extra_sysctls') ?? {}),
    modules: read('configure_os_extra_modules') ?? [],
    packages: read('configure_os_extra_packages') ?? [],
    hostNames: Object.keys(read('hosts_entries') ?? {}).flatMap((names) => names.split(/ +/)),
    cni: namesCniVersion(scope),
    proxy: Object.keys({ ...read('kube_proxy_configuration'), ...cluster?.applied.proxy }).length > 0,
    certificatesDir: cluster ? certificatesDir(cluster) : '/etc/kubernetes/pki',
    apiPort: cluster?.apiPort ?? 6443,
  };
}

export function observeHost(
  context: Context,
  distribution: Distribution,
  cluster: Cluster | null,
  wanted: Wanted,
): Promise<HostAnswers> {
  return askHost(context, distribution, () => gatherFacts(context), {
    resolves: resolvesQuestion(Object.keys(cluster?.hostsEntries ?? {})),
    ...runningQuestions(wanted, distribution.steps === 'kubeadm'),
    ...wanted.upkeep,
  });
}

export const nodeObserve = defineModule({
  name: 'node_observe',
  description:
    'Reads the host in one round trip, and sets its facts and `node_plan`. It fails on a host that must be left alone.',
  example: 'node_observe:',
  args: {},
  control: true,
  volatile: true,
  setsVariables: 'unknown',
  reportsMissing: { variable: 'node_plan', key: 'install' },
  checkVariables: checking(identitySettings),
  async plan(_, context) {
    const { cluster, distribution } = statusOf(context);
    const { scope, controller } = context;
    const observe = (wanted: Wanted): Promise<HostAnswers> => observeHost(context, distribution, cluster, wanted);
    const wantedNow = (): Wanted => ({
      ...wantedIn(scope, cluster),
      upkeep: upkeepQuestions(scope, cluster, distribution),
    });
    const guess = wantedNow();
    let answers = await observe(guess);
    // Any setting may be declared in terms of facts.
    controller.setFacts(answers.facts);
    const wanted = wantedNow();
    if (!isDeepStrictEqual(wanted, guess)) answers = await observe(wanted);
    const { node_name: name, node_ip: address } = readSettings(identitySettings, scope);
    const host = readHost(answers, distribution);
    for (const secret of host.containerd ? secretsIn(host.containerd) : []) controller.loader.secrets.add(secret);
    const self = hostOf(context);
    const found = membership(
      { host: self, name, address, isControlPlane: hostsIn(scope, 'kube_control_plane').includes(self) },
      host,
      cluster,
      distribution,
    );
    if ('refusal' in found) throw new TaskFailure(found.refusal);
    const observed = { distribution, cluster, host, membership: found };
    const findings = findingsOf(context);
    findings.record(self, observed);
    controller.setVars('set_fact', nodeFacts(observed, findings));
    return { result: { msg: `${found.name} is ${found.member ? 'a member' : 'not a member'} of the cluster` } };
  },
});

export function nodeFacts(observed: Observed, findings: Findings): Layer {
  const { member, name, address, node } = observed.membership;
  const { machine } = observed.host;
  const { origin, vars } = valueLayer('node_observe', {
    node_is_member: member,
    node_name: name,
    node_ip: address,
    node_arch: machine.arch,
    // An operator's copy of an earlier release's configure_os or node_ready reads these.
    node_os_family: machine.osFamily,
    node_record: node ?? {},
  });
  const at = { file: 'docs/roles.md', line: 1, column: 1 };
  const raw = new Derived('the plan for the host', at, (scope) => planIn(scope, observed, findings).steps);
  return { origin, vars: new Map([...vars, ['node_plan', { raw }]]) };
}
