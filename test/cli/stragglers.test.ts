// A fleet of recorded members, of which one hangs, one refuses, one is silent and one answers slowly.
// TSPLAY_FLEET_SIZE=1000 gives it its full size.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cluster, machine } from '../cluster/adopt/machines.js';
import { tsplay, workspace } from '../support/cli.js';
import { startRecordedHosts } from '../support/recorded-hosts.js';
import { hostAddress } from '../support/sshd.js';

const COUNT = Number(process.env.TSPLAY_FLEET_SIZE ?? 30);
const cwd = workspace();
const silent = createServer((socket) => socket.on('error', () => {}).resume());
let hosts: Awaited<ReturnType<typeof startRecordedHosts>>;
const members = Array.from({ length: COUNT }, (_, index) => ({
  name: `node${index + 1}`,
  host: machine({ answers: { kubeletConfig: 'cgroupDriver: systemd' } }).answers,
  cluster: index === 0 ? cluster(Array(COUNT).fill({})).answers : undefined,
  delayMs: 0,
}));
const slowly = { timeout: 60_000 + COUNT * 200 };

beforeAll(async () => {
  hosts = await startRecordedHosts(members);
  const { code, stderr } = await tsplay(['adopt', `root@127.0.1.1:${hosts.port}`, ...hosts.flags], { cwd });
  expect(code, stderr).toBe(0);
  members[1].delayMs = Infinity;
  members[2].delayMs = 1000;
  await once(silent.listen(0, hostAddress(5)), 'listening');
}, slowly.timeout);
afterAll(() => {
  hosts?.stop();
  silent.close();
});

function typed(words: string[], vars: object = {}) {
  const ports = `{{#if (eq inventory_hostname "node4")}}1{{else if (eq inventory_hostname "node5")}}${silent.address().port}{{else}}${hosts.port}{{/if}}`;
  const all = { ansible_port: ports, ansible_timeout: 4, host_read_timeout: 6, ...vars };
  return tsplay([...words, '-i', 'inventory.yaml', '-e', JSON.stringify(all)], { cwd });
}

function expectEachNamed(output: string): void {
  expect(output).toMatch(/node2.*timed out after 6 s/);
  expect(output).toMatch(/node4.*cannot connect/);
  expect(output).toMatch(/node5.*did not answer as an SSH server/);
}

test('plan lists the differences of all the others, the slow one too', slowly, async () => {
  const { code, stdout } = await typed(['plan', '--output', 'json'], { node_labels: { disk: 'ssd' } });

  const { differences, unknown, errors } = JSON.parse(stdout);
  expect([code, unknown]).toEqual([4, ['node2', 'node4', 'node5']]);
  expect(differences.map(({ host }) => host)).toEqual(
    members.map(({ name }) => name).filter((name) => !unknown.includes(name)),
  );
  expectEachNamed(errors.map((error) => JSON.stringify(error)).join('\n'));
});

test('status shows all the nodes', slowly, async () => {
  const { code, stdout, stderr } = await typed(['status']);

  expect(code).not.toBe(0);
  expect(stdout).toContain(`node[2:${COUNT}]  worker`);
  expect(stdout).toMatch(/^node2, node4, node5 +host +unknown/m);
  expect(stderr).toMatch(/node2.*timed out after 6 s/);
});

test('add-node takes all the others to its end', slowly, async () => {
  const { code, stdout } = await typed(['run', 'playbooks/add-node.yaml', '--output', 'json']);

  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const finished = new Set(events.filter(({ role }) => role === 'node_ready').map(({ host }) => host));
  expect([code, finished.size]).toEqual([4, COUNT - 3]);
  expectEachNamed(stdout);
});
