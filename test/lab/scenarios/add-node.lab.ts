import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { existingCluster, runPod } from '../cluster.js';
import { Lab } from '../lab.js';
import {
  ADD_NODE,
  containerdFiles,
  containerdStarts,
  declare,
  failureOn,
  hostState,
  joinTokens,
  servesCri,
} from '../nodes.js';
import { blankHostJoins, memberGetsNewCa, memberKeepsItsOs } from '../promises.js';

const HOSTS_TEMPLATE = '/etc/cloud/templates/hosts.debian.tmpl';

// One story on one cluster: each test starts where the one before it ended.
describe('add-node', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  });
  afterAll(() => lab?.stop());

  const states = (): Promise<string[][]> => Promise.all(lab.guests.map(hostState));

  test('a blank host joins, turns Ready and runs a pod from the private registry', async () => {
    const lines: string[] = [];
    const member = await hostState(lab.guest('node1'));
    await lab.guest('node2').write(HOSTS_TEMPLATE, '## template:jinja\n127.0.1.1 {{fqdn}}\n');
    await blankHostJoins(lab, { onLine: (line) => lines.push(line) });

    const node = lab.guest('node2');
    expect(await node.sh('hostname; tail -n +2 /proc/swaps')).toBe('node2');
    expect(await hostState(lab.guest('node1')), 'the member, which does what is declared').toEqual(member);
    expect(await node.sh(`cat ${HOSTS_TEMPLATE}`)).toMatch(/\{\{fqdn\}\}.*\n10\.77\.0\.12 node2\n/s);
    expect(await joinTokens(lab)).toBe('');
    expect(await node.exists('/run/tsplay/kubeadm-join.yaml')).toBe(false);
    expect(lines.join('\n')).not.toMatch(/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/);
  });

  test('a second run changes nothing, restarts nothing and costs a member at most 4 round trips', async () => {
    const before = await states();

    const run = await lab.apply([ADD_NODE, '--fail-on-change']);

    expect(run.changed).toEqual([]);
    expect(await states()).toEqual(before);
    const { stats } = JSON.parse(run.stdout.trim().split('\n').at(-1) ?? '');
    expect(stats.node1.roundTrips).toBeLessThanOrEqual(4);
    expect(stats.node2.roundTrips).toBeLessThanOrEqual(4);
  });

  test('a person reads at most 25 lines of such a run', async () => {
    const { stdout, code } = await lab.typed(['run', ADD_NODE, '-i', 'inventory.yaml']);

    expect(code, stdout).toBe(0);
    expect(stdout).toMatch(/^skipped +configure_os .*node2.* is already a member of the cluster/m);
    expect(stdout.trimEnd().split('\n').length, stdout).toBeLessThanOrEqual(25);
  });

  test('a member skips configure-OS, and the output says why', () => memberKeepsItsOs(lab, []));

  test('also when --limit leaves the control plane out', () => memberKeepsItsOs(lab, ['--limit', 'node2']));

  test('a member with the declared containerd gets a new CA, with one restart', () => memberGetsNewCa(lab));

  test('a config that containerd cannot parse never replaces the old one', async () => {
    const node = lab.guest('node2');
    const [files, starts] = [await containerdFiles(node), await containerdStarts(node)];
    declare(lab, ['node2'], { vars: { containerd_extra_config: 'oom_score = "high"' } });

    const run = await lab.tsplay([ADD_NODE, '--limit', 'node2']);

    expect(run.code, run.problems).toBe(2);
    expect(await containerdFiles(node)).toBe(files);
    expect(failureOn(run, 'node2')).toMatch(/Write config.toml: .*has its old files again/);
    expect(await containerdStarts(node)).toBe(starts);
    expect(await servesCri(node)).toBe(true);
  });

  test('a config that containerd rejects once it runs is rolled back', async () => {
    const node = lab.guest('node2');
    const files = await containerdFiles(node);
    const extra = '[plugins."io.containerd.grpc.v1.cri".containerd]\ndefault_runtime_name = "absent"\n';
    declare(lab, ['node2'], { vars: { containerd_extra_config: extra } });

    const run = await lab.tsplay([ADD_NODE, '--limit', 'node2']);

    expect(run.code, run.problems).toBe(2);
    expect(failureOn(run, 'node2')).toMatch(/default_runtime_name.*has its old files again/);
    expect(await containerdFiles(node)).toBe(files);
    await runPod(lab, { name: 'after-rollback', node: 'node2' });
  });

  test("a join that fails for the kubelet gives the kubelet's own error, and leaves no token", async () => {
    await lab.addBlank('node3');
    declare(lab, ['node2', 'node3'], {
      hostVars: { node3: { kubelet_extra_args: { 'max-pod': 7 }, kubeadm_timeout: 30 } },
    });

    const run = await lab.tsplay([ADD_NODE, '--limit', 'node3']);

    expect([run.code, failureOn(run, 'node3')]).toEqual([
      2,
      expect.stringMatching(/kubelet keeps ending: .*unknown flag: --max-pod/),
    ]);
    expect(await joinTokens(lab)).toBe('');
  });

  test('with the API server down, the run stops and changes nothing', async () => {
    await lab.controlPlane.stop();
    await lab.addBlank('node3');
    declare(lab, ['node2', 'node3'], { vars: { containerd_sandbox_image: 'example.test/pause:1' } });
    const before = await states();

    const run = await lab.tsplay([ADD_NODE]);

    expect(run.code, run.problems).toBe(2);
    expect(run.problems).toContain('The status of the cluster is unknown');
    expect(run.changed).toEqual([]);
    expect(await states()).toEqual(before);
  });
});
