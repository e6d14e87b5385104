// remove-node.yaml on recorded hosts, which execute nothing.
import { expect, onTestFinished, test } from 'vitest';
import { OWN_ENDPOINT } from '../../../src/cluster/upkeep/endpoint/address.js';
import { tsplay, workspace } from '../../support/cli.js';
import { startRecordedHosts } from '../../support/recorded-hosts.js';
import { hostAddress } from '../../support/sshd.js';
import { cluster, machine } from '../adopt/machines.js';

test('a dead first host is removed, the hosts that stay are read, and one that is down too is named', async () => {
  const { answers } = cluster([{ ready: false }, { controlPlane: true }, {}, { ready: false }], {
    clusterInfo: `server: https://${OWN_ENDPOINT}\n`,
    settings: JSON.stringify({ items: [{ data: { ClusterConfiguration: 'etcd: { external: { endpoints: [] } }' } }] }),
  });
  const ran: string[] = [];
  const runs = (request: string) => ({ rc: ran.push(request) && 0, out: '', err: '' });
  const host = machine().answers;
  const hosts = await startRecordedHosts([
    null,
    { name: 'node2', host, cluster: answers, runs },
    { name: 'node3', host },
    null,
  ]);
  onTestFinished(hosts.stop);
  const line = (n: number) => `node${n} ansible_host=${hostAddress(n)} ansible_port=${hosts.port} ansible_user=root\n`;
  const cwd = workspace({ hosts: `[kube_control_plane]\n${line(1)}${line(2)}[kube_node]\n${line(3)}${line(4)}` });

  const { code, stdout, stderr } = await tsplay(
    [
      'run',
      'playbooks/remove-node.yaml',
      '-i',
      'hosts',
      '-e',
      'remove_nodes=node1',
      '-e',
      'ansible_become=false',
      ...hosts.flags,
    ],
    { cwd },
  );

  expect(code, stdout + stderr).toBe(0);
  expect(ran.filter((request) => /delete\W+node\W+node1/.test(request))).toHaveLength(1);
  expect(
    hosts.requests
      .filter(({ scripts }) => scripts.join().includes('tsplay-vip.conf'))
      .map(({ host }) => host)
      .sort(),
  ).toEqual(['node2', 'node3']);
  expect(stdout + stderr).toContain('node4 cannot be reached, so its endpoint still lists');
});
