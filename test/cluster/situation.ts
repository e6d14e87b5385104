// Plans for hosts as they were recorded in the lab (npm run record:cluster), through the real variables and templates.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DISTRIBUTIONS } from '../../src/cluster/distributions.js';
import { clusterExtension } from '../../src/cluster/index.js';
import { planIn } from '../../src/cluster/modules/current-plan.js';
import { Findings } from '../../src/cluster/modules/findings.js';
import { nodeFacts } from '../../src/cluster/modules/observe.js';
import { renderFile } from '../../src/cluster/modules/runtime.js';
import { clusterFacts } from '../../src/cluster/modules/status.js';
import { type Cluster, laidOutAs, readCluster } from '../../src/cluster/observe/cluster.js';
import { type Host, readHost } from '../../src/cluster/observe/host.js';
import { type Identity, membership } from '../../src/cluster/plan/membership.js';
import { runtimeChanges } from '../../src/cluster/plan/runtime-files.js';
import { Problems } from '../../src/document/diagnostic.js';
import type { Dict } from '../../src/document/value.js';
import { loadInventory } from '../../src/inventory/load.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { Loader } from '../../src/vars/loader.js';
import { valueLayer } from '../../src/vars/resolve.js';
import { Resolver } from '../../src/vars/resolver.js';
import { Secrets } from '../../src/vars/secrets.js';

export const recorded = (name: string) =>
  JSON.parse(readFileSync(new URL(`recorded/${name}.json`, import.meta.url), 'utf8'));

const distributionOf = (name: string) => DISTRIBUTIONS[name.includes('k3s') ? 'k3s' : 'kubeadm'];

/** A recording with some of its answers changed, as `{question: output}` or `{question: {rc, out, err}}`. */
export function edited(name: string, changes: Record<string, string | object | ((out: string) => string)> = {}) {
  const recording = recorded(name);
  for (const [question, change] of Object.entries(changes)) {
    const old = recording.answers[question];
    const out = typeof change === 'function' ? change(old.out) : change;
    if (typeof change === 'function' && out === old.out) throw new Error(`The edit of ${question} changed nothing`);
    recording.answers[question] = typeof out === 'string' ? { rc: 0, out, err: '' } : { ...old, ...out };
  }
  return recording;
}

type Changes = Parameters<typeof edited>[1];

export const hostOf = (name: string, changes?: Changes): Host => readHost(edited(name, changes), distributionOf(name));

export const clusterOf = (name: string, changes?: Changes): Cluster =>
  readCluster(edited(name, changes), distributionOf(name), 'node1') as Cluster;

export const withFiles = (host: Host, ...files: string[]): Host => ({
  ...host,
  files: new Set([...host.files, ...files]),
});

export const onMachine = (host: Host, machine: Partial<Host['machine']>): Host => ({
  ...host,
  machine: { ...host.machine, ...machine },
});

export interface Scene {
  /** The first is the host that is planned for, and the others are in the run with it. */
  hosts: Record<string, Host>;
  cluster: Cluster | null;
  vars?: Dict;
  controlPlane?: string[];
  workers?: string[];
  identities?: Record<string, Partial<Identity>>;
}

export function planFor({ hosts, cluster, vars = {}, controlPlane = ['node1'], workers = [], identities = {} }: Scene) {
  const [self = ''] = Object.keys(hosts);
  const loader = new Loader({ problems: new Problems(), secrets: new Secrets() });
  const inventory = loadInventory({ sources: [`${self},`], loader, dialect: 'handlebars' });
  for (const name of controlPlane) inventory.add(name, ['kube_control_plane']);
  for (const name of workers) inventory.add(name, ['kube_node']);
  const resolver = new Resolver({
    inventory,
    loader,
    magic: { playbook_dir: packageRoot, ansible_play_hosts: Object.keys(hosts) },
  });
  const distribution = laidOutAs(DISTRIBUTIONS[(vars.kubernetes_distribution ?? 'kubeadm') as 'kubeadm'], cluster);
  const findings = new Findings();
  for (const [name, host] of Object.entries(hosts)) {
    const address = `10.77.0.1${name.at(-1)}`;
    const identity = {
      host: name,
      name: '',
      address,
      isControlPlane: controlPlane.includes(name),
      ...identities[name],
    };
    const found = membership(identity, host, cluster, distribution);
    if ('refusal' in found) throw new Error(found.refusal);
    findings.record(name, { distribution, cluster, host, membership: found });
  }
  const observed = findings.observed(self) ?? (undefined as never);
  resolver.setVars(self, 'set_fact', valueLayer('facts', clusterFacts(cluster, distribution)));
  resolver.setVars(self, 'set_fact', nodeFacts(observed, findings));
  const scopeIn = (role: string) =>
    resolver.scope(self, {
      defaults: [clusterExtension.defaults],
      vars: [valueLayer('test', vars)],
      params: [],
      locals: () => undefined,
      searchPath: [join(packageRoot, 'roles', role)],
    });
  const plan = planIn(scopeIn('cluster'), observed, findings);
  const render = (role: string, template: string, more: Dict = {}): string =>
    renderFile(
      { path: '', mode: '', template, vars: more },
      { scope: scopeIn(role), findFile: (folder, name) => join(packageRoot, 'roles', role, folder, name) },
    );
  const files = (): Record<string, string> =>
    Object.fromEntries(
      plan.runtime.files.map(({ path, template, vars }) => [
        path,
        render(plan.steps.k3s ? 'kubernetes' : 'containerd', template, vars),
      ]),
    );
  const changes = () => {
    const texts = files();
    const sha1 = (path: string): string =>
      createHash('sha1')
        .update(texts[path] ?? '')
        .digest('hex');
    return runtimeChanges(
      plan.runtime.files.map((file) => ({ ...file, sha1: sha1(file.path) })),
      plan.runtime,
    );
  };
  return { ...plan, render, files, changes };
}

/** The settings that the members were recorded with. */
export const SETTINGS: Dict = recorded('settings');

/** The certificate in those settings is judged by the day of the recording. */
export const RECORDED_AT = new Date(recorded('worker').between[0] * 1000);

export const planMember = (vars: Dict = {}, host: Host = hostOf('worker')) =>
  planFor({ hosts: { node2: host }, cluster: clusterOf('two-nodes'), vars: { ...SETTINGS, ...vars } });

export const planNewNode = (vars: Dict = {}, host: Host = hostOf('blank'), more: Partial<Scene> = {}) =>
  planFor({ hosts: { node2: host }, cluster: clusterOf('one-node'), vars, ...more });

/** The blank host as the first of a new cluster. */
export const planFounder = (vars: Dict = {}, more: Partial<Scene> = {}) =>
  planFor({
    hosts: { node2: hostOf(vars.kubernetes_distribution ? 'blank-k3s' : 'blank') },
    cluster: null,
    controlPlane: ['node2'],
    vars: { cluster_must_exist: false, kubernetes_version: '1.34.3', ...vars },
    ...more,
  });
