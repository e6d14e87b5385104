import { afterAll, beforeAll, expect, test } from 'vitest';
import { offer } from '../build/packages.js';
import { expectNoPlan } from '../commands.js';
import { emulatedControlPlane } from '../emulation.js';
import { type GuestName, Lab, VERSIONS, waitFor } from '../lab.js';
import { EDIT_SCHEDULER, givePodNetwork, kubesprayCluster } from '../layouts.js';
import { ADD_NODE, failureOn, hostState } from '../nodes.js';
import { adding, adoptQuietly, nodeField, READY } from '../takeover.js';

const version = `v${VERSIONS.kubernetes}`;
const UPGRADE = ['playbooks/upgrade-cluster.yaml', '-e', `kubernetes_version=${VERSIONS.kubernetes}`];
const LOST = { node1: 'kube-scheduler.flags.no-such-flag', node2: 'kubelet.flags.register-schedulable' };
const OWN_FILES =
  'cat /etc/systemd/system/kubelet.service /etc/kubernetes/kubelet.env /etc/kubernetes/kubelet-config.yaml';
let lab: Lab;
let inventory: string[];

const get = (object: string, path: string): Promise<string> =>
  lab.kubectl(['get', '--namespace=kube-system', object, '--output', `jsonpath={${path}}`]);
const commandLine = (name: GuestName): Promise<string> =>
  lab.guest(name).sh(`tr '\\0' ' ' <"/proc/$(systemctl show --property MainPID --value kubelet)/cmdline"`);
const runningConfig = (name: GuestName) =>
  waitFor(`the kubelet of ${name}`, async () => {
    return JSON.parse(await lab.kubectl(['get', '--raw', `/api/v1/nodes/${name}/proxy/configz`])).kubeletconfig;
  });

beforeAll(async () => {
  lab = await Lab.start({ snapshot: kubesprayCluster, guests: ['node2'] });
  await offer(lab.guest('node2'), ['haproxy']);
  await givePodNetwork(lab.guest('node2'));
  await lab.guest('node2').pause();
});
afterAll(() => lab?.stop());

test('the cluster is adopted, and then apply restarts nothing', () => adoptQuietly(lab));

test('a node joins with the CA in ssl/, through a relay at its loopback', async () => {
  // Its tokens last an hour, and it does not notice that the clock has jumped past that. The kubelet starts it again.
  await lab.guest('node1').sh('pkill -f ^kube-controller-manager');
  const node = lab.guest('node2');
  await node.resume();
  const { kubeadm_timeout, node_ready_timeout, kubeadm_ignore_preflight_errors } = emulatedControlPlane;
  inventory = adding(lab, { node2: {} }, { kubeadm_timeout, node_ready_timeout, kubeadm_ignore_preflight_errors });
  await lab.apply([ADD_NODE, ...inventory]);

  expect(await nodeField(lab, 'node2', READY)).toBe('True');
  expect((await runningConfig('node2')).authentication.x509.clientCAFile).toBe('/etc/kubernetes/ssl/ca.crt');
  expect(
    await node.sh(
      'curl -sS --cacert /etc/kubernetes/ssl/ca.crt https://127.0.0.1:6443/livez/ping -o /dev/null && echo up',
    ),
  ).toBe('up');
});

test('an upgrade that would lose a flag stops before any change, and names it', async () => {
  await lab.guest('node1').sh(EDIT_SCHEDULER);
  // As sealos and the packages lay it out, with edits by hand on top.
  await lab.guest('node2').sh(`mv /usr/local/bin/kube* /usr/bin
    cd /etc/systemd/system
    sed -i -e 1d -e 's|/usr/local/bin|/usr/bin|' kubelet.service kubelet.service.d/10-kubeadm.conf
    printf '[Service]\\nEnvironment="KUBELET_EXTRA_ARGS=--register-schedulable=true --max-open-files=70000"\\n' >kubelet.service.d/20-own.conf
    echo 'maxPods: 55' >>/var/lib/kubelet/config.yaml
    systemctl daemon-reload; systemctl restart kubelet`);
  const state = async () =>
    (await Promise.all(lab.guests.map(hostState))).flat().filter((line) => !line.includes('/tsplay-staged/'));
  const before = await state();

  const run = await lab.tsplay([...UPGRADE, ...inventory]);
  expect(await state(), run.problems).toEqual(before);
  for (const [host, name] of Object.entries(LOST))
    expect(failureOn(run, host), run.problems).toContain(`add ${name} to upgrade_discard`);
});

test('with those given up, the new version runs with all other flags and settings', async () => {
  const node1 = lab.guest('node1');
  const kept = async () => ({
    files: await node1.sh(OWN_FILES),
    flags: await commandLine('node1'),
    dns: await get('deployment/coredns', '.metadata.generation'),
    proxy: await get('configmap/kube-proxy', '.data'),
  });
  const before = await kept();
  await lab.apply([...UPGRADE, ...inventory, '-e', `upgrade_discard=${Object.values(LOST)}`]);

  expect.soft(await kept()).toEqual(before);
  expect
    .soft(await node1.sh('tar -xzOf /var/backups/kubernetes/tsplay-*-upgrade-* cluster/version.json pki/ca.crt'))
    .toMatch(new RegExp(`"v${VERSIONS.olderKubernetes}".*BEGIN CERTIFICATE`, 's'));
  for (const [name, maxPods] of [
    ['node1', 77],
    ['node2', 55],
  ] as const) {
    expect.soft(await nodeField(lab, name, '.status.nodeInfo.kubeletVersion')).toBe(version);
    expect.soft(await runningConfig(name)).toMatchObject({ maxPods });
  }
  expect.soft(await commandLine('node2')).toMatch(/^\/usr\/bin\/kubelet .*--max-open-files=70000/);
  const scheduler = JSON.parse(await get('pod/kube-scheduler-node1', '.spec.containers[0]'));
  expect
    .soft(scheduler)
    .toMatchObject({ image: expect.stringContaining(version), resources: { requests: { cpu: '20m' } } });
  expect.soft(scheduler).not.toHaveProperty('livenessProbe');
  expect
    .soft(await waitFor('the scheduler', () => node1.sh('pgrep -af ^kube-scheduler')))
    .toContain('--profiling=false');
  expect.soft(await get('daemonset/kube-proxy', '.spec.template.spec.containers[0].image')).toContain(version);
});

test('and then the plan is empty', () => expectNoPlan(lab, [...inventory, ...UPGRADE.slice(1)]));
