// The steps of playbooks/adopt.yaml.
import { join } from 'node:path';
import { didYouMean } from '../../document/suggest.js';
import { type Dict, isDict } from '../../document/value.js';
import { HostTable } from '../../inventory/table.js';
import { type Context, defineModule, TaskFailure } from '../../modules/module.js';
import { unlessUndefined } from '../../template/source.js';
import type { Scope } from '../../template/template.js';
import type { Target } from '../../transport/connection.js';
import { commandLine } from '../../transport/script.js';
import { expandHome } from '../../vars/extra-vars.js';
import { valueLayer } from '../../vars/resolve.js';
import { secretsIn } from '../containerd/secrets.js';
import { bulleted, hostOf } from '../modules/findings.js';
import { gatherFacts } from '../modules/observe.js';
import { Unreadable } from '../observe/answers.js';
import { valueAt } from '../observe/documents.js';
import type { NodeRecord } from '../observe/nodes.js';
import { checking } from '../settings/check.js';
import { hostsIn } from '../settings/kubernetes.js';
import { readSettings } from '../settings/read.js';
import { type Draft, draftOf, type Visit } from './draft.js';
import { filesOf, INVENTORY, remarkText, SECRETS } from './files.js';
import { checkFolder, writeFolder } from './folder.js';
import { loginBeside, loginOf, overriddenIn } from './login.js';
import { takesPods } from './marks.js';
import { askNode, readNode } from './node.js';
import { hostNameOf, type KnownHost, knownNodes, sourceHost } from './reach.js';
import { adoptSettings } from './settings.js';
import { askSource, readSource, type Source } from './source.js';

/** What one run has found so far. `visits` goes by the run's name for each node. */
interface Adoption {
  readonly source: Source;
  readonly visits: Map<string, Visit>;
  /** The flags that ask for passwords which no variable holds, and which are therefore not written down. */
  readonly asked: Set<string>;
  draft?: Draft;
}

const ofRun = new WeakMap<object, Adoption>();

function adoptionOf({ controller }: Context): Adoption {
  const adoption = ofRun.get(controller.loader);
  if (!adoption) throw new TaskFailure('nothing is known of the cluster yet: run adopt_cluster first');
  return adoption;
}

const checkSettings = checking(adoptSettings);

const adoptBegin = defineModule({
  name: 'adopt_begin',
  description: 'Checks `adopt_folder`, and puts `adopt_host` in the group `adopt_source`.',
  example: 'adopt_begin:',
  args: {},
  control: true,
  changesInventory: true,
  checkVariables(scope, among) {
    const found = checkSettings(scope, among);
    if (among.complete && found.length === 0) checkFolder(expandHome(readSettings(adoptSettings, scope).adopt_folder));
    return found;
  },
  plan(_, { scope, controller }) {
    const { name, vars } = sourceHost(readSettings(adoptSettings, scope).adopt_host, hostsIn(scope, 'all'));
    controller.addHost(name, ['adopt_source'], valueLayer('adopt_host', vars));
    return { result: {} };
  },
});

function knownHosts(scope: Scope, but: string): KnownHost[] {
  const hostvars = scope.get('hostvars');
  return hostsIn(scope, 'all')
    .filter((host) => host !== but)
    .map((host) => {
      const first = (...names: string[]): string =>
        String(names.map((name) => unlessUndefined(() => valueAt(hostvars, host, name))).find(Boolean) ?? '');
      return {
        host,
        nodeName: first('node_name'),
        nodeIp: first('node_ip', 'ip'),
        address: first('ansible_host') || host,
      };
    });
}

/** The pattern may use the nodes' names, their roles' groups, and a given inventory's names and groups. */
function within(limit: string, hosts: ReadonlyMap<NodeRecord, string>, scope: Scope): Set<string> {
  const table = new HostTable([]);
  const groups = scope.get('groups');
  for (const group of isDict(groups) ? Object.keys(groups) : [])
    for (const host of hostsIn(scope, group)) table.host(host, group);
  for (const [node, host] of hosts) {
    table.host(host, node.name === host ? 'all' : node.name);
    if (node.control_plane) table.host(host, 'kube_control_plane');
    if (takesPods(node)) table.host(host, 'kube_node');
  }
  table.settle();
  return new Set(
    table.match(limit || 'all', undefined, (name) => {
      const meant = didYouMean(
        name,
        [...hosts.keys()].map((node) => node.name),
      );
      throw new TaskFailure(`the limit names "${name}", which is no node or group. ${meant ?? ''}`.trim());
    }),
  );
}

/** The login that a node is lent holds all of the SSH arguments, so a given inventory must not add its own again. */
const OVER_SSH: Dict = { ansible_connection: 'ssh', ansible_ssh_extra_args: '', ansible_ssh_args: '' };

function portBeside({ sshPort }: Source, { port }: Target): number | undefined {
  return sshPort === 22 && port === undefined ? undefined : (sshPort ?? port);
}

const adoptCluster = defineModule({
  name: 'adopt_cluster',
  description:
    'Asks the host about its cluster, of any distribution, and puts a host for each node in the group `adopt_nodes`.',
  example: 'adopt_cluster:',
  args: {},
  control: true,
  volatile: true,
  changesInventory: true,
  async plan(_, context) {
    const { scope, controller } = context;
    const settings = readSettings(adoptSettings, scope);
    const self = hostOf(context);
    const source = readSource(await askSource(context, settings.kubernetes_api_timeout), self);
    const { nodes, version } = source.cluster;
    const others = nodes.filter((node) => node !== source.node);
    const known = knownNodes(others, knownHosts(scope, self)).set(source.node.name, self);
    const taken = new Set(hostsIn(scope, 'all'));
    const freeName = (name: string): string => (taken.has(name) ? freeName(`node_${name}`) : name);
    const hosts = new Map(nodes.map((node) => [node, known.get(node.name) ?? freeName(hostNameOf(node.name))]));
    const wanted = within(settings.adopt_limit, hosts, scope).add(self);
    const route = controller.routes().own;
    const [neighbour] = others.flatMap(({ name, addresses }) => (known.has(name) ? [] : addresses));
    const beside = neighbour && loginBeside(route.target, neighbour, settings.adopt_jump);
    const visits = new Map<string, Visit>();
    for (const [node, host] of hosts) {
      const [address] = node.addresses;
      const target = beside && address && { ...beside, address, port: portBeside(source, beside) };
      const login = known.has(node.name)
        ? {}
        : target && { ...OVER_SSH, ...loginOf({ ...route, target }, scope).login };
      const overridden = login && wanted.has(host) && overriddenIn(login, host, scope);
      if (overridden) throw new TaskFailure(overridden);
      if (login) controller.addHost(host, ['adopt_nodes'], valueLayer('adopt_cluster', login));
      const failure = login ? 'it could not be read' : 'it has no address, and no inventory gives it one';
      visits.set(host, { node, login: {}, found: wanted.has(host) ? { failure } : 'beyond the limit' });
    }
    ofRun.set(controller.loader, { source, visits, asked: new Set() });
    return { result: { msg: `${source.distribution.name} ${version}`, nodes: nodes.map(({ name }) => name) } };
  },
});

const adoptNode = defineModule({
  name: 'adopt_node',
  description: 'Reads a host of `adopt_nodes` in one round trip.',
  example: 'adopt_node:',
  args: {},
  control: true,
  volatile: true,
  async plan(_, context) {
    const { source, visits, asked } = adoptionOf(context);
    const host = hostOf(context);
    const visit = visits.get(host);
    if (!visit) throw new TaskFailure(`${host} is not a node of the cluster`);
    const { login, asks } = loginOf(context.controller.routes().own, context.scope);
    for (const flag of asks) asked.add(flag);
    const record = (found: Visit['found']): unknown => visits.set(host, { ...visit, login, found });
    record(visit.found);
    if (visit.found === 'beyond the limit')
      return { result: { skipped: true, skip_reason: 'it is not within the limit' } };
    try {
      const answers = await askNode(context, source.distribution, () => gatherFacts(context));
      const found = readNode(answers, source.distribution);
      const { containerd } = found.host;
      for (const secret of containerd ? secretsIn(containerd) : []) context.controller.loader.secrets.add(secret);
      record(found);
    } catch (error) {
      record({ failure: error instanceof Error ? error.message : String(error) });
      // What was read but makes no sense is reported at the end, after the other nodes have been written down.
      if (!(error instanceof Unreadable)) throw error;
    }
    return { result: {} };
  },
});

const adoptWrite = defineModule({
  name: 'adopt_write',
  description:
    'Writes the inventory to `adopt_folder`, on the controller. It returns as `next` a command that checks it.',
  example: 'adopt_write:',
  args: {
    vault_flags: { type: 'list', default: ['-J'], description: 'What `next` says if the secrets are in a vault.' },
  },
  control: true,
  showsResult: true,
  writesOnController: true,
  plan({ vault_flags }, context) {
    const adoption = adoptionOf(context);
    const { loader } = context.controller;
    const folder = expandHome(readSettings(adoptSettings, context.scope).adopt_folder);
    const draft = draftOf(adoption.source, [...adoption.visits.values()]);
    adoption.draft = draft;
    if (!draft.hosts.some(({ groups }) => groups.includes('kube_control_plane')))
      throw new TaskFailure(
        bulleted('Nothing was written, since no control-plane node can be adopted:', draft.problems.map(remarkText)),
      );
    const { files: plain, secrets } = filesOf(draft, adoption.source, (text) => loader.secrets.has(text));
    for (const secret of secrets) loader.secrets.add(secret);
    const sealed = loader.seal(plain.find(({ secret }) => secret)?.text ?? '');
    const files = plain.map((file) => (file.secret && sealed ? { ...file, text: sealed } : file));
    for (const note of draft.notes) context.warn(remarkText(note));
    const flags = [...adoption.asked, ...(sealed && secrets.length > 0 ? vault_flags : [])];
    const next = ['tsplay', 'plan', '-i', join(folder, INVENTORY), ...flags];
    const kept =
      secrets.length > 0
        ? ` The secrets are in ${join(folder, SECRETS)}, ${sealed ? 'a vault' : 'which only you can read'}.`
        : '';
    const count = draft.hosts.filter(({ groups }) => !groups.includes('not_adopted')).length;
    return {
      result: {
        msg: `${join(folder, INVENTORY)} has ${count} of ${draft.hosts.length} nodes.${kept}`,
        next: commandLine(next.map(String)),
      },
      diffs: files.flatMap(({ path, text, secret }) =>
        secret ? [] : [{ path: join(folder, path), before: '', after: text }],
      ),
      async apply() {
        writeFolder(folder, files);
        return undefined;
      },
    };
  },
});

const adoptVerdict = defineModule({
  name: 'adopt_verdict',
  description: 'Fails if a node is not Ready or was not adopted.',
  example: 'adopt_verdict:',
  args: {},
  control: true,
  plan(_, context) {
    const problems = adoptionOf(context).draft?.problems ?? [];
    if (problems.length > 0) throw new TaskFailure(bulleted('These nodes need a look:', problems.map(remarkText)));
    return { result: {} };
  },
});

export const adoptModules = [adoptBegin, adoptCluster, adoptNode, adoptWrite, adoptVerdict];
