// The real add-node, not as a check, against recorded members that are as declared.
import { afterEach, expect, test } from 'vitest';
import { cluster, machine } from '../cluster/adopt/machines.js';
import { tsplay, workspace } from '../support/cli.js';
import { startRecordedHosts } from '../support/recorded-hosts.js';

let hosts: Awaited<ReturnType<typeof startRecordedHosts>>;
afterEach(() => hosts?.stop());

test.each([2, 25])('add-node on %i members that are as declared prints a few lines, and only reads', async (count) => {
  const nodes = Array.from({ length: count }, () => ({}));
  hosts = await startRecordedHosts(
    nodes.map((_, index) => ({
      name: `node${index + 1}`,
      host: machine().answers,
      cluster: index === 0 ? cluster(nodes).answers : undefined,
    })),
  );
  const cwd = workspace();
  const adopted = await tsplay(['adopt', `root@127.0.1.1:${hosts.port}`, ...hosts.flags], { cwd });
  expect(adopted.code, adopted.stdout + adopted.stderr).toBe(0);

  const { code, stdout, stderr } = await tsplay(['run', 'playbooks/add-node.yaml', '-i', 'inventory.yaml'], { cwd });

  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(
    /^skipped {2}configure_os {2}\((node1, node2|node\[1:25\])\) node1 is already a member of the cluster/m,
  );
  expect(stdout).toContain('nothing changed');
  expect((stderr + stdout).trimEnd().split('\n').length, stdout).toBeLessThanOrEqual(25);
  expect(hosts.requests.filter(({ scripts }) => scripts.length === 0)).toEqual([]);
});
