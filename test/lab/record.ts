// npm run record:cluster: asks real guests what the cluster's modules ask, and keeps the raw answers for the unit tests.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DISTRIBUTIONS, type Distribution } from '../../src/cluster/distributions.js';
import { HOST_PATHS } from '../../src/cluster/host-paths.js';
import { observeHost } from '../../src/cluster/modules/observe.js';
import { askCluster, readCluster } from '../../src/cluster/observe/cluster.js';
import { askRoom } from '../../src/cluster/observe/machine.js';
import { askStackedEtcd, etcdClient } from '../../src/cluster/observe/stacked-etcd.js';
import { examine } from '../../src/cluster/upgrade/examine.js';
import type { Context } from '../../src/modules/module.js';
import { hostOf, planFor } from '../cluster/situation.js';
import { linkArtifacts, newerRelease } from './build/newer.js';
import { existingCluster, serveArtifacts } from './cluster.js';
import { startCreatedCluster } from './created-cluster.js';
import { type Guest, Lab, REGISTRIES, VERSIONS } from './lab.js';
import { EDIT_SCHEDULER, kubesprayCluster } from './layouts.js';
import { ADD_NODE, declare, twoNodeCluster } from './nodes.js';
import { applyRelease } from './release.js';
import { standInHosts, standInVars } from './stand-in.js';
import { checkout } from './tsplay.js';
import { tunedMember } from './tuned.js';

const FOLDER = join(checkout, 'test/cluster/recorded');
const FACTS =
  /^ansible_(nodename|architecture|distribution|os_family|kernel|service_mgr|all_ipv._addresses|default_ipv.|date_time|swaptotal_mb)$/;
const { kubeadm, k3s } = DISTRIBUTIONS;

/** Something of each kind that is asked only when it is declared. */
const WANTED = {
  sysctls: ['vm.swappiness', 'net.ipv4.tcp_rmem', 'no.such.key'],
  modules: ['overlay', 'dummy'],
  packages: ['tar', 'awk', 'hello'],
  hostNames: ['localhost'],
  cni: true,
  proxy: true,
  certificatesDir: '/etc/kubernetes/pki',
  apiPort: 6443,
};

function save(name: string, value: unknown): void {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, `${name}.json`), `${JSON.stringify(value, undefined, 2)}\n`);
}

function contextOf(guest: Guest, seen: string[] = []): Context {
  const probe: Context['probe'] = async ({ text }) => {
    const { code, stdout, stderr } = await guest.attempt('sh -c "$(cat)"', text);
    seen.push(stdout);
    return { rc: code, stdout: Buffer.from(stdout), stderr: Buffer.from(stderr) };
  };
  return { probe, warn: console.warn } as Context;
}

async function recordHost(name: string, guest: Guest, distribution: Distribution = kubeadm): Promise<void> {
  const context = contextOf(guest);
  const found = await observeHost(context, distribution, null, WANTED);
  save(name, { ...found, facts: Object.fromEntries(Object.entries(found.facts).filter(([key]) => FACTS.test(key))) });
}

async function recordCluster(name: string, guest: Guest, distribution: Distribution = kubeadm) {
  const found = await askCluster(contextOf(guest), distribution, 120);
  save(name, found);
  return readCluster(found, distribution, guest.name);
}

async function within(lab: Lab, work: (lab: Lab) => Promise<unknown>): Promise<void> {
  await work(lab).finally(() => lab.stop());
}

/** Settings that use each part of containerd's files. The tests declare the same. */
async function declareRich(lab: Lab): Promise<void> {
  const { ca_file, ...main } = await lab.registries.main.serve({ ca: 'first', password: true });
  const vars = {
    registries: [
      { ...main, ca: readFileSync(String(ca_file), 'utf8') },
      { host: REGISTRIES.second, plain_http: true },
      {
        host: 'docker.io',
        username: 'hub',
        password: 'a "quoted" word',
        mirrors: [REGISTRIES.main, REGISTRIES.second],
      },
      { host: '_default', skip_verify: true, mirrors: [`https://${REGISTRIES.main}/v2/all`] },
    ],
    containerd_sandbox_image: lab.vars.containerd_sandbox_image,
    node_labels: { disk: 'ssd' },
    node_taints: ['slow:PreferNoSchedule'],
  };
  save('settings', vars);
  Object.assign(lab.vars, vars);
}

const SUBJECTS: Record<string, () => Promise<void>> = {
  async 'hand-made'() {
    await within(await Lab.start({ snapshot: existingCluster, guests: ['node2'] }), async (lab) => {
      const blank = lab.guest('node2');
      await recordHost('hand-made', lab.guest('node1'));
      await recordHost('blank', blank);
      await recordHost('blank-k3s', blank, k3s);
      await recordCluster('no-cluster', blank);
      save('room', await askRoom(contextOf(blank), ['/var/lib/containerd', '/var/lib/kubelet']));
      await recordCluster('one-node', lab.guest('node1'));
      await lab.controlPlane.stop();
      save('api-down', await askCluster(contextOf(lab.guest('node1')), kubeadm, 5));
    });
  },
  async tuned() {
    await within(await Lab.start({ snapshot: tunedMember }), (lab) => recordHost('tuned', lab.guest('node1')));
  },
  async released() {
    const newer = await newerRelease('containerd', 'forky');
    await within(await Lab.start({ snapshot: twoNodeCluster }), async (lab) => {
      await declareRich(lab);
      const artifact_dir = await linkArtifacts(join(lab.folder, 'artifacts'), [
        String(lab.vars.artifact_dir),
        newer.folder,
      ]);
      declare(lab, ['node2'], { vars: { artifact_dir }, hostVars: { node1: { containerd_version: newer.version } } });
      await applyRelease(lab, [ADD_NODE]);
      await recordHost('control-plane-2.x', lab.guest('node1'));
      await recordHost('worker', lab.guest('node2'));
      await recordCluster('two-nodes', lab.guest('node1'));
    });
  },
  async k3s() {
    await within(await Lab.start({ snapshot: standInHosts }), async (lab) => {
      await lab.guest('node3').powerOff();
      await lab.guest('node2').powerOff();
      await declareRich(lab);
      const vars = {
        ...standInVars(lab, 'k3s'),
        pod_subnet: '10.9.0.0/16',
        kubelet_extra_args: { 'max-pods': 50, v: true },
      };
      lab.inventory({ groups: { kube_control_plane: ['node1'] }, vars });
      await applyRelease(lab, ['playbooks/create-cluster.yaml']);
      await lab.kubectl([
        'wait',
        'node/node1',
        '--for=jsonpath={.metadata.labels.node-role\\.kubernetes\\.io/control-plane}=true',
      ]);
      await recordHost('k3s-server', lab.guest('node1'), k3s);
      await recordCluster('k3s-cluster', lab.guest('node1'), k3s);
    });
  },
  async kubespray() {
    await within(await Lab.start({ snapshot: kubesprayCluster }), async (lab) => {
      const node = lab.guest('node1');
      const files = serveArtifacts(lab, String(lab.vars.artifact_dir));
      const release = `http://${REGISTRIES.third}/kubernetes/${VERSIONS.kubernetes}/amd64`;
      await node
        .sh(`mkdir ${HOST_PATHS.staged}; cd ${HOST_PATHS.staged}
          curl -fsS -O ${release}/kubeadm -O ${release}/kubelet; chmod +x *
          cd /etc/kubernetes
          sed -i 's/^--housekeeping/--register-schedulable=true &/' kubelet.env; systemctl restart kubelet`)
        .finally(() => files.close());
      const cluster = await recordCluster('kubespray-cluster', node);
      await node.sh(`printf 'featureGates:\\n  Bygone: true\\n' >>/etc/kubernetes/kubelet-config.yaml
        echo 'maxPods: 55' >>/var/lib/kubelet/config.yaml; ${EDIT_SCHEDULER}`);
      await recordHost('kubespray', node);
      const vars = { prepare_upgrade: true, kubernetes_version: VERSIONS.kubernetes };
      const { situation } = planFor({ hosts: { node1: hostOf('kubespray') }, cluster, vars });
      const outputs: object[] = [];
      const probe: Context['probe'] = async (script) => {
        const output = await contextOf(node).probe(script);
        // A program that rejects a flag first prints its whole usage, indented.
        outputs.push({ stdout: `${output.stdout}`, stderr: `${output.stderr}`.replace(/^[ \t].*\n/gm, '') });
        return output;
      };
      if (cluster) await examine({ probe }, { ...situation, cluster }, true);
      save('kubespray-upgrade', outputs);
    });
  },
  async created() {
    await within(await startCreatedCluster([]), async (lab) => {
      const cluster = await recordCluster('created-cluster', lab.guest('node1'));
      await recordHost('founder', lab.guest('node1'));
      const seen: string[] = [];
      if (cluster) await askStackedEtcd(contextOf(lab.guest('node1'), seen), etcdClient(cluster, 120));
      save('stacked-etcd', seen);
    });
  },
};

const wanted = process.argv.slice(2);
for (const [name, record] of Object.entries(SUBJECTS)) if (wanted.length === 0 || wanted.includes(name)) await record();
