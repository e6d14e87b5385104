import { cpSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { linkArtifacts } from '../build/newer.js';
import { runPod } from '../cluster.js';
import { APPLY, apply, expectNoPlan, plan, status, tryApply } from '../commands.js';
import { killAfter } from '../interrupt.js';
import { type Guest, Lab, VERSIONS, waitFor } from '../lab.js';
import { ADD_NODE, declare, hostState, twoNodeCluster } from '../nodes.js';

// node1 was set up by hand, and node2 by the last release. Each test leaves the cluster as it found it.

let lab: Lab;
let worker: Guest;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: twoNodeCluster });
  worker = lab.guest('node2');
});
afterAll(() => lab?.stop());

const states = () => Promise.all(lab.guests.map(hostState));
const maxPods = () => lab.kubectl(['get', 'nodes', '-o', 'jsonpath={.items[*].status.capacity.pods}']);
const kubeletWords = (guest: Guest) => guest.sh("tr '\\0' '\\n' </proc/$(pidof kubelet)/cmdline");
const ROLLBACK = '/var/lib/tsplay/apply-rollback';

test('a converged cluster has an empty plan and is healthy, and the plan costs a member at most 4 round trips', async () => {
  declare(lab, ['node2']);
  const run = await lab.apply(['playbooks/plan.yaml', '--fail-on-change']);
  const { stats } = JSON.parse(run.stdout.trim().split('\n').at(-1) ?? '');
  expect(Math.max(stats.node1.roundTrips, stats.node2.roundTrips)).toBeLessThanOrEqual(4);
  expect(run.tasks.filter(({ module, status }) => module === 'cluster_ask' && status === 'ok')).toHaveLength(1);
  const ready = { ready: true, version: `v${VERSIONS.kubernetes}` };
  expect(await status(lab)).toMatchObject({
    code: 0,
    problems: [],
    nodes: [
      { name: 'node1', ...ready },
      { name: 'node2', ...ready },
    ],
  });
});

test('settings of the kubelet and the OS run once they are declared, and give way once they are taken out', async () => {
  const agent = 'a "b" $c\\d';
  declare(lab, ['node2'], {
    vars: {
      kubeadm_kubelet_configuration: { maxPods: 200, evictionHard: { 'memory.available': '50Mi' } },
      kubelet_extra_args: { v: 1, 'lock-file': `/run/${agent}` },
      configure_os_extra_sysctls: { 'vm.max_map_count': 262144 },
      configure_os_extra_modules: ['dummy'],
      configure_os_extra_packages: ['hello'],
      hosts_entries: { 'wiki.example.test': '192.0.2.7' },
    },
  });
  const before = await states();
  const [config, hosts] = [await worker.sh('cat /var/lib/kubelet/config.yaml'), await worker.sh('cat /etc/hosts')];
  const unasked = await tryApply(lab, []);
  expect([unasked.code, unasked.problems]).toEqual([2, expect.stringContaining('--yes')]);
  expect(unasked.stdout).toMatch(/node1, node2 +kubelet +maxPods +110 -> 200 +restarts the kubelet, 1 at a time/);
  const added = await lab.tsplay([ADD_NODE, '--fail-on-change', '--junit', 'drift.xml']);
  expect([added.code, added.changed], added.problems).toEqual([3, []]);
  expect(readFileSync(join(lab.folder, 'drift.xml'), 'utf8')).toMatch(/Differs: kubelet maxPods"[^>]*><failure/);
  expect(await states()).toEqual(before);

  await apply(lab);

  expect(await maxPods()).toBe('200 200');
  const os = 'cat /proc/sys/vm/max_map_count; ls -d /sys/module/dummy; hello; getent hosts wiki.example.test';
  for (const guest of lab.guests) {
    expect(await kubeletWords(guest)).toContain(`--lock-file=/run/${agent}`);
    expect(await guest.sh(os)).toMatch(/^262144\n.*dummy\nHello.*\n192\.0\.2\.7 /);
  }
  const shared = () =>
    lab.kubectl(['get', 'configmap', 'kubelet-config', '--namespace=kube-system', '-o', 'jsonpath={.data.kubelet}']);
  expect(await shared()).toContain('maxPods: 200');

  declare(lab, ['node2']);
  await apply(lab);

  expect(await maxPods()).toBe('110 110');
  expect(await shared()).not.toMatch(/maxPods|evictionHard/);
  expect(await worker.sh('cat /var/lib/kubelet/config.yaml')).toBe(config);
  expect(await worker.sh('cat /etc/hosts')).toBe(hosts);
  for (const guest of lab.guests) {
    expect(await kubeletWords(guest)).not.toMatch(/lock-file|--v=/);
    expect(await guest.sh('cat /proc/sys/vm/max_map_count')).toBe('65530');
  }
});

test.each([
  ['a flag', { kubelet_extra_args: { 'no-such-flag': 1 } }, 'unknown flag: --no-such-flag'],
  ['a key', { kubeadm_kubelet_configuration: { maxPod: 7 } }, 'has no setting maxPod'],
])('%s that the kubelet does not know is rolled back, and the next host is never touched', async (_, vars, cause) => {
  declare(lab, ['node2'], { vars });
  const first = lab.guest('node1');
  const files = () => first.sh('cat /var/lib/kubelet/config.yaml /var/lib/kubelet/kubeadm-flags.env');
  const [next, before, words] = [await hostState(worker), await files(), await kubeletWords(first)];

  const run = await tryApply(lab);

  expect([run.code, run.problems]).toEqual([
    2,
    expect.stringMatching(new RegExp(`${cause}.*has its old files again, and runs`)),
  ]);
  expect([await files(), await kubeletWords(first)]).toEqual([before, words]);
  expect(await hostState(worker)).toEqual(next);
  expect(await first.exists(ROLLBACK)).toBe(false);
});

test('a sysctl changed by hand, and swap with a kubelet that keeps ending, are seen and repaired', async () => {
  declare(lab, ['node2']);
  await lab.guest('node1').sh('sysctl -qw net.ipv4.ip_forward=0');
  await worker.sh(
    'dd if=/dev/zero of=/more.swap bs=1M count=8 status=none; chmod 600 /more.swap; mkswap -q /more.swap; swapon /more.swap; systemctl restart kubelet',
  );
  await waitFor('the kubelet to end', () =>
    worker.sh('systemctl show kubelet --property SubState | grep auto-restart'),
  );

  const { code, lines } = await plan(lab);

  expect([code, lines]).toEqual([
    3,
    expect.arrayContaining([
      'node1 os net.ipv4.ip_forward: 0 -> 1',
      'node2 os swap: on -> off',
      expect.stringMatching(/^node2 kubelet service: failing: .*swap on is not supported/),
    ]),
  ]);
  expect(await status(lab)).toMatchObject({ code: 3, problems: [{ host: 'node2', component: 'kubelet' }] });
  await apply(lab);
  expect(await lab.guest('node1').sh('cat /proc/sys/net/ipv4/ip_forward')).toBe('1');
  expect(await worker.sh('tail -n +2 /proc/swaps; systemctl is-active kubelet')).toBe('active');
});

test("a node that is NotReady is seen, and repaired or else explained in its kubelet's words", async () => {
  declare(lab, ['node2'], { vars: { apply_timeout: 30 } });
  await worker.sh('mv /etc/cni/net.d/10-lab.conflist /root; systemctl stop containerd');
  await lab.kubectl(['wait', 'node/node2', '--for=condition=Ready=false', '--timeout=3m']);
  const { code, lines } = await plan(lab);
  expect([code, lines]).toEqual([3, expect.arrayContaining(['node2 kubelet node: NotReady -> Ready'])]);

  const run = await tryApply(lab);
  expect([run.code, run.problems]).toEqual([
    2,
    expect.stringMatching(/node2 is not Ready: .*cni plugin not initialized/),
  ]);

  await worker.sh('cp /root/10-lab.conflist /etc/cni/net.d');
  declare(lab, ['node2']);
  await apply(lab);
  expect((await status(lab)).code).toBe(0);
});

test('a rollout that is killed at each of its stages converges on the next run, whatever is declared by then', async () => {
  const stages = [
    'Keep the files for a rollback',
    'Write the files',
    'Restart the kubelet',
    'Remove the files that are no longer declared',
  ];
  const declareMax = (count?: number) =>
    declare(lab, ['node2'], { hostVars: { node2: { kubeadm_kubelet_configuration: count && { maxPods: count } } } });
  // The value that is declared for the run that is killed, and for the next.
  for (const [index, [killed, next]] of [
    [120, 120],
    [130, 120],
    [140, 150],
    [undefined, undefined],
  ].entries()) {
    declareMax(killed);
    await killAfter(lab, [APPLY, '--limit', 'node2'], stages[index] ?? '');
    declareMax(next);
    await apply(lab, ['--limit', 'node2']);
    expect(await maxPods(), stages[index]).toBe(`110 ${next ?? 110}`);
    expect(await worker.exists(`${ROLLBACK}/paths`)).toBe(false);
  }
});

test('the CNI plugins and the control-plane taint follow the inventory', async () => {
  const folder = await linkArtifacts(join(lab.folder, 'artifacts'), [String(lab.vars.artifact_dir)]);
  const plugins = join(folder, 'cni-plugins/9.9.9');
  cpSync(join(folder, 'cni-plugins', VERSIONS.cniPlugins), plugins, { recursive: true, dereference: true });
  for (const name of readdirSync(join(plugins, 'amd64')))
    renameSync(join(plugins, 'amd64', name), join(plugins, 'amd64', name.replace(VERSIONS.cniPlugins, '9.9.9')));
  const taint = 'node-role.kubernetes.io/control-plane';
  const taints = () => lab.kubectl(['get', 'node', 'node1', '-o', 'jsonpath={.spec.taints[*].key}']);
  await lab.kubectl(['taint', 'node', 'node1', `${taint}:NoSchedule`]);
  await worker.sh('rm /opt/cni/bin/loopback');
  declare(lab, ['node1', 'node2']);
  await apply(lab);
  expect([await taints(), await worker.exists('/opt/cni/bin/loopback')]).toEqual(['', true]);

  declare(lab, ['node2'], { vars: { artifact_dir: folder }, hostVars: { node2: { cni_plugins_version: '9.9.9' } } });
  expect((await apply(lab)).stdout).toContain(`${VERSIONS.cniPlugins} -> 9.9.9`);
  expect(await taints()).toBe(taint);
  lab.vars.cni_plugins_version = undefined;
});

test('the plan names a disruption budget that would block a drain, and a setting that cannot change stops apply', async () => {
  await runPod(lab, { name: 'guarded', node: 'node2' });
  await lab.kubectl(['label', 'pod', 'guarded', 'app=guarded']);
  await lab.kubectl(['create', 'poddisruptionbudget', 'keep', '--selector=app=guarded', '--min-available=1']);
  await lab.kubectl(['wait', 'pdb/keep', '--for=jsonpath={.status.expectedPods}=1']);
  declare(lab, ['node2'], { vars: { kubernetes_version: '1.34.9', pod_subnet: '10.9.0.0/16' } });
  const before = await states();

  const run = await tryApply(lab);

  expect(run.stdout).toMatch(/"node2 [^"]*drains and upgrades[^"]*default\/keep would block/);
  expect([run.code, run.problems]).toEqual([2, expect.stringMatching(/Nothing was changed.*podSubnet.*new cluster/)]);
  expect(await states()).toEqual(before);
});

test('a host that cannot be reached is unknown', async () => {
  declare(lab, ['node2']);
  await expectNoPlan(lab);
  await worker.powerOff();
  expect(await plan(lab)).toMatchObject({ code: 4, unknown: ['node2'], differences: [] });
  expect(await status(lab)).toMatchObject({
    code: 3,
    problems: [{ host: 'node2', message: expect.stringContaining('unknown') }],
  });
});
