import { afterAll, beforeAll, expect, test } from 'vitest';
import { apply, tryApply } from '../commands.js';
import { createdClusterVars, startCreatedCluster } from '../created-cluster.js';
import { calmScheduler } from '../emulation.js';
import type { Guest, Lab } from '../lab.js';
import { hostState } from '../nodes.js';

// One story on two control-plane hosts, with every part of them emulated.

let lab: Lab;

beforeAll(async () => {
  lab = await startCreatedCluster(['node2']);
  await calmScheduler(lab.guest('node2'));
});
afterAll(() => lab?.stop());

function declare(flags: Record<string, string> = {}): void {
  const made = createdClusterVars.kubeadm_cluster_configuration;
  const extraArgs = [...made.apiServer.extraArgs, ...Object.entries(flags).map(([name, value]) => ({ name, value }))];
  const kubeadm_cluster_configuration = { ...made, apiServer: { ...made.apiServer, extraArgs } };
  lab.inventory({
    groups: { kube_control_plane: ['node1', 'node2'] },
    vars: { ...createdClusterVars, apply_timeout: 600, kubeadm_cluster_configuration },
  });
}

const apiServer = (guest: Guest) =>
  guest.sh("pid=$(pidof kube-apiserver); echo $pid; tr '\\0' '\\n' </proc/$pid/cmdline");

/** Does the work, and returns which API servers answered at each moment of it. */
async function watching<T>(work: () => Promise<T>): Promise<[T, string[]]> {
  const seen: string[] = [];
  const answers = (guest: Guest) =>
    lab.kubectl(['get', '--raw=/api/v1/namespaces/default', '--request-timeout=20s'], { via: guest.name }).then(
      () => [guest.name],
      () => [],
    );
  let working = true;
  const watch = (async () => {
    while (working) {
      seen.push((await Promise.all(lab.guests.map(answers))).flat().join(' '));
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  })();
  const result = await work().finally(() => {
    working = false;
  });
  await watch;
  return [result, seen];
}

test('apply joins a second control-plane host, with the files that its API server needs', async () => {
  declare();
  await apply(lab);
  expect(await apiServer(lab.guest('node2'))).toContain('--audit-policy-file');
});

test('a bad flag is rolled back on the first host, and the second is never touched', async () => {
  const [first, second] = [lab.guest('node1'), lab.guest('node2')];
  const manifest = () => first.sh('cat /etc/kubernetes/manifests/kube-apiserver.yaml');
  const before = [await manifest(), await hostState(second), await apiServer(second)];
  declare({ 'no-such-flag': '1' });

  const run = await tryApply(lab);

  expect([run.code, run.problems]).toEqual([
    2,
    expect.stringMatching(/unknown flag: --no-such-flag.*has its old files again, and runs/),
  ]);
  expect([await manifest(), await hostState(second), await apiServer(second)]).toEqual(before);
  expect(await lab.kubectl(['get', '--raw=/readyz'])).toBe('ok');
  expect(
    await lab.kubectl(['get', 'configmap', 'kubeadm-config', '--namespace=kube-system', '-o', 'yaml']),
  ).not.toContain('no-such');
});

test('a flag reaches both API servers, and one of them answers throughout', async () => {
  declare({ 'event-ttl': '2h' });

  const [, seen] = await watching(() => apply(lab));

  for (const guest of lab.guests) expect(await apiServer(guest)).toContain('--event-ttl=2h');
  expect([...new Set(seen)].sort()).toEqual(['node1', 'node1 node2', 'node2']);
});
