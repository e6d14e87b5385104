// plan, apply and status against recorded members, which execute nothing.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cluster, machine } from '../cluster/adopt/machines.js';
import { tsplay, workspace } from '../support/cli.js';
import { startRecordedHosts } from '../support/recorded-hosts.js';

let hosts: Awaited<ReturnType<typeof startRecordedHosts>>;
let inventory: Record<string, string>;

beforeAll(async () => {
  const described = cluster([{}, {}, {}]).answers;
  hosts = await startRecordedHosts(
    [1, 2, 3].map((number) => ({
      name: `node${number}`,
      host: machine({ answers: { kubeletConfig: 'cgroupDriver: systemd' } }).answers,
      cluster: number === 1 ? described : undefined,
    })),
  );
  const cwd = workspace();
  const { code, stderr } = await tsplay(['adopt', `root@127.0.1.1:${hosts.port}`, ...hosts.flags], { cwd });
  expect(code, stderr).toBe(0);
  inventory = Object.fromEntries(
    ['inventory.yaml', 'group_vars/all/cluster.yaml'].map((name) => [name, readFileSync(join(cwd, name), 'utf8')]),
  );
});
afterAll(() => hosts?.stop());

async function typed(words: string[], vars: object = {}) {
  const cwd = workspace(inventory);
  hosts.requests.length = 0;
  const run = await tsplay([...words, '-i', 'inventory.yaml', '-e', JSON.stringify(vars)], { cwd });
  expect(
    hosts.requests.filter(({ scripts }) => scripts.length === 0),
    'requests that would change a host',
  ).toEqual([]);
  return { ...run, cwd };
}

const MAX_PODS = { kubeadm_kubelet_configuration: { maxPods: 200 } };

describe('plan', () => {
  test('of a cluster that runs what is declared is one line', async () => {
    expect(await typed(['plan'])).toMatchObject({
      code: 0,
      stdout: 'No differences: what is declared is running.\n',
      stderr: '',
    });
  });

  test('gives hosts that differ alike one line, with what it takes', async () => {
    const { code, stdout } = await typed(['plan'], { ...MAX_PODS, node_labels: { disk: 'ssd' } });
    expect([code, ...stdout.split('\n')]).toEqual([
      3,
      'node1, node2, node3  node     disk     unset -> ssd',
      'node1, node2, node3  kubelet  maxPods  110 -> 200    restarts the kubelet, 1 at a time',
      '2 differences on 3 hosts. "tsplay apply" makes them.',
      '',
    ]);
  });

  test('is one object as JSON, and a failure for each difference in JUnit', async () => {
    const { stdout, cwd } = await typed(
      ['plan', '--limit', 'node2', '--output', 'json', '--junit', 'plan.xml'],
      MAX_PODS,
    );
    const difference = {
      host: 'node2',
      component: 'kubelet',
      setting: 'kubeadm_kubelet_configuration',
      key: 'maxPods',
    };
    expect(JSON.parse(stdout)).toEqual({
      differences: [
        { ...difference, running: 110, declared: 200, action: 'restarts the kubelet, 1 at a time', refused: false },
      ],
      unknown: [],
      warnings: [],
      errors: [],
    });
    expect(readFileSync(join(cwd, 'plan.xml'), 'utf8')).toMatch(/<testsuites [^>]*failures="1"/);
  });

  test('calls a host that cannot be read unknown, and exits with 4', async () => {
    const { code, stdout, stderr } = await typed(['plan'], {
      ansible_port: `{{#if (eq inventory_hostname "node3")}}1{{else}}${hosts.port}{{/if}}`,
    });
    expect([code, stdout]).toEqual([4, 'node3  unknown\n1 host could not be read, and may differ.\n']);
    expect(stderr).toMatch(/^error: node3: cannot connect/);
  });

  test('can be split over shards, which together list each difference once', async () => {
    const listed = [];
    for (const shard of ['1/2', '2/2'])
      listed.push(
        JSON.parse((await typed(['plan', '--shard', shard, '--output', 'json'], MAX_PODS)).stdout).differences ?? [],
      );
    expect(
      listed
        .flat()
        .map(({ host }) => host)
        .sort(),
    ).toEqual(['node1', 'node2', 'node3']);
  });

  test('shows no secret', async () => {
    const vars = {
      kubelet_extra_args: { 'auth-token': 'abc' },
      my_password: 'long-and-secret-word-'.repeat(4),
      node_labels: {},
    };
    const { stdout } = await typed(['plan'], {
      ...vars,
      kubeadm_kubelet_configuration: { providerID: '{{ my_password }}' },
    });
    expect(stdout).toMatch(/providerID.*\n.*--auth-token/);
    expect(stdout).not.toMatch(/abc|long-and/);
  });
});

describe('apply', () => {
  test('with nothing to do asks nothing, and prints a few lines', async () => {
    const { code, stdout, stderr } = await typed(['apply']);
    expect([code, stdout], stderr).toEqual([0, expect.stringContaining('No differences')]);
    expect((stderr + stdout).split('\n').length, stdout).toBeLessThanOrEqual(25);
  });

  test('with no terminal and no --yes shows the plan, and stops', async () => {
    const { code, stdout } = await typed(['apply'], MAX_PODS);
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/110 -> 200.*no terminal to ask on. Add --yes.*To retry\n +tsplay apply -i/s),
    ]);
  });

  test.each([
    ['n', false],
    ['yes', true],
  ])('on a terminal asks once the plan is shown, and on %j goes ahead: %s', async (answer, goesAhead) => {
    hosts.requests.length = 0;
    const command = `'${process.execPath}' '${process.env.TSPLAY_TEST_CLI}' apply -e '${JSON.stringify(MAX_PODS)}'`;
    const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: workspace(inventory) });
    let screen = '';
    child.stdout.on('data', (data) => {
      const wasAsked = screen.includes('[y/N]');
      screen += data;
      if (!wasAsked && screen.includes('[y/N]')) child.stdin.write(`${answer}\r`);
    });
    await once(child, 'close');
    expect(screen).toMatch(/110 -> 200.*Go ahead\?/s);
    expect(screen.includes('Nothing was changed.'), screen).toBe(!goesAhead);
    expect(hosts.requests.some(({ scripts }) => scripts.join().includes('EnvironmentFiles'))).toBe(goesAhead);
  });

  test('is not split over shards, which would not keep its batches', async () => {
    const { code, stderr } = await typed(['apply', '--yes', '--shard', '1/2']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('shard')]);
  });

  test('under --check stops after the plan', async () => {
    expect((await typed(['apply', '--yes', '--check', '--fail-on-change'], MAX_PODS)).code).toBe(3);
  });

  test('refuses a setting that cannot change before it makes any other, and gives the way out', async () => {
    const { code, stdout } = await typed(['apply', '--yes'], { ...MAX_PODS, dns_domain: 'other.test' });
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/Nothing was changed.*\n.*dnsDomain.*Declare the running value/),
    ]);
  });
});

test('add-node leaves a difference, says so, and counts it under --fail-on-change', async () => {
  const { code, stdout } = await typed(['run', 'playbooks/add-node.yaml', '--fail-on-change'], MAX_PODS);
  expect([code, stdout]).toEqual([3, expect.stringContaining('kubelet maxPods: declared 200, running 110')]);
});

test('add-node is split over shards only as a check', async () => {
  const shard = (part: string, ...more: string[]) =>
    typed(['run', 'playbooks/add-node.yaml', '--shard', part, '--output', 'json', ...more]);
  const checked = [];
  for (const part of ['1/2', '2/2']) {
    const { code, stdout, stderr } = await shard(part, '--check');
    expect(code, stderr).toBe(0);
    checked.push(...Object.keys(JSON.parse(stdout.trim().split('\n').at(-1)).hosts));
  }
  expect(checked.sort()).toEqual(['node1', 'node2', 'node3']);
  expect(await shard('1/2')).toMatchObject({ code: 1 });
});

test('a setting that changes between two roles, or is given to one, reaches the plan', async () => {
  const show = { debug: { msg: '{{ node_plan.settings.containerd_health_timeout }}' } };
  const tasks = [
    show,
    { ...show, vars: { containerd_health_timeout: 7 } },
    show,
    { set_fact: { seconds: 9 } },
    show,
    { ...show, vars: { containerd_health_timeout: '{{ item }}' }, loop: [1, 2] },
  ];
  const vars = { seconds: 5, containerd_health_timeout: '{{ seconds }}' };
  const play = JSON.stringify([{ hosts: 'node2', become: true, gather_facts: false, vars, roles: ['cluster'], tasks }]);
  const { stdout } = await typed(['run', join(workspace({ 'play.yaml': play }), 'play.yaml'), '--output', 'json']);
  expect([...stdout.matchAll(/"msg":(\d+)/g)].map(([, seconds]) => Number(seconds))).toEqual([5, 7, 5, 9, 1, 2]);
});

test('status lists the nodes', async () => {
  const { code, stdout } = await typed(['status', '--output', 'json']);
  const nodes = ['node1', 'node2', 'node3'].map((name) => ({ name, ready: true, version: 'v1.34.3' }));
  expect({ code, ...JSON.parse(stdout) }, stdout).toMatchObject({ code: 0, healthy: true, nodes });
});
