// The real playbooks, against recorded hosts that execute nothing.
import { afterAll, expect, test } from 'vitest';
import { tsplay, workspace } from '../../../support/cli.js';
import { startRecordedHosts } from '../../../support/recorded-hosts.js';
import { hostAddress } from '../../../support/sshd.js';
import { recorded } from '../../situation.js';
import { answers, archiveWith, nodesJson } from './archives.js';

const fleet = await startRecordedHosts([
  { name: 'node1', host: recorded('blank').answers },
  { name: 'node2', host: recorded('worker').answers },
]);
afterAll(() => fleet.stop());

const moved = (text: string): string => text.replaceAll('10.77.0.11', hostAddress(1));
const SAME_ADDRESS = {
  'cluster/nodes.json': nodesJson({ node1: hostAddress(1), gone: '192.0.2.9' }),
  'cluster/server': `server: https://${hostAddress(1)}:6443\n`,
  'cluster/configmaps.json': moved(answers.settings.out),
};
const archive = archiveWith(SAME_ADDRESS);

async function run(playbook: string, words: string[], workers: object = {}) {
  const vars = { ansible_port: fleet.port, ansible_user: 'root', preflight_skip: ['clock'] };
  const inventory = {
    all: { vars },
    kube_control_plane: { hosts: { node1: { ansible_host: hostAddress(1) } } },
    kube_node: { hosts: workers },
  };
  const cwd = workspace({ 'hosts.yaml': JSON.stringify(inventory) });
  const { code, stdout, stderr } = await tsplay(
    ['run', `playbooks/${playbook}.yaml`, '-i', 'hosts.yaml', ...fleet.flags, ...words],
    { cwd },
  );
  return { code, said: stdout + stderr };
}

test("a backup is refused beside another cluster's worker, and nothing is run", async () => {
  const worker = { node2: { ansible_host: hostAddress(2) } };
  const { code, said } = await run('restore-cluster', ['-e', `backup_file=${archive}`], worker);
  expect([code, said]).toEqual([2, expect.stringContaining('from another cluster than node2')]);
  expect(fleet.requests.filter(({ scripts }) => scripts.length === 0)).toEqual([]);
});

test('a restore with no backup_file is refused before any connection', async () => {
  const { code, said } = await run('restore-cluster', []);
  expect([code, said]).toEqual([1, expect.stringContaining('-e backup_file=FILE')]);
});
