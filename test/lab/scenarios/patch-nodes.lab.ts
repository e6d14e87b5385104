import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { createPod } from '../cluster.js';
import { killAfter } from '../interrupt.js';
import { type Guest, Lab, waitFor } from '../lab.js';
import { declare, twoNodeCluster } from '../nodes.js';

// Real packages from a repository in each guest. On node2, one of them owns the kubelet, as on a host of kubeadm's manual.

const PATCH = ['playbooks/patch-nodes.yaml', '-i', 'inventory.yaml'];
const MARKER = '/var/lib/tsplay/patching';
let lab: Lab;
let node1: Guest;
let node2: Guest;

/** Puts a version of a package in the guest's repository. Its postinst runs `script`. */
function offer(guest: Guest, name: string, version: number, { script = ':', depends = '' } = {}): Promise<string> {
  return guest.sh(`
    rm -rf /tmp/deb; mkdir -p /tmp/deb/DEBIAN; cd /tmp/deb
    printf 'Package: ${name}\\nVersion: ${version}\\nArchitecture: all\\nMaintainer: lab\\nDescription: lab\\n${depends && `Depends: ${depends}\\n`}' >DEBIAN/control
    printf '#!/bin/sh\\n%s\\n' '${script}' >DEBIAN/postinst; chmod 755 DEBIAN/postinst
    deb=/srv/apt/${name}_${version}.deb
    dpkg-deb -Znone --build . $deb
    { cat DEBIAN/control; printf 'Filename: ./%s\\nSize: %s\\nSHA256: %s\\n\\n' \${deb##*/} $(stat -c %s $deb) $(sha256sum <$deb | cut -c -64); } >>/srv/apt/Packages`);
}

const versions = (guest: Guest, names: string) => guest.sh(`dpkg-query -W -f '\${Package}=\${Version} ' ${names}`);
const bootId = (guest: Guest) => guest.sh('cat /proc/sys/kernel/random/boot_id');
const field = (node: string, path: string) => lab.kubectl(['get', 'node', node, `--output=jsonpath={${path}}`]);
const cordons = () => Promise.all(['node1', 'node2'].map((node) => field(node, '.spec.unschedulable')));

beforeAll(async () => {
  lab = await Lab.start({ snapshot: twoNodeCluster });
  [node1, node2] = [lab.guest('node1'), lab.guest('node2')];
  declare(lab, ['node2'], { vars: { drain_force: true } });
  await Promise.all(
    lab.guests.map(async (guest) => {
      for (const name of ['tool', 'kubelet', 'plugin']) await offer(guest, name, 1);
      await guest.sh('dpkg -i /srv/apt/*_1.deb');
    }),
  );
  await node2.sh('echo /usr/local/bin/kubelet >>/var/lib/dpkg/info/kubelet.list');
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail')
    console.log((await node2.attempt('journalctl -n 40; tail /var/log/dpkg.log')).stdout);
});
afterAll(() => lab?.stop());

test('--check lists the updates and what is held, and changes nothing', async () => {
  await offer(node2, 'kubelet', 2);
  await offer(node2, 'plugin', 2, { depends: 'kubelet (>= 2)' });
  await offer(node2, 'tool', 2, {
    script: 'touch /run/begun; until [ -e /run/go ]; do sleep 1; done; touch /run/reboot-required',
  });
  await node2.sh('apt-get -qq update');
  const run = await lab.apply([...PATCH, '--check']);
  expect(run.stdout).toContain('node2 has 1 update (tool 2)');
  expect(run.stdout).toContain('are held: kubelet 2.');
  expect(run.stdout).toContain('move a held one: plugin 2.');
  expect(await cordons()).toEqual(['', '']);
  expect(await versions(node2, 'tool')).toBe('tool=1');
});

test('a run that is killed in the middle of dpkg shows in the plan', async () => {
  await createPod(lab, { name: 'tenant', node: 'node2' });
  await killAfter(lab, PATCH, 'Drain the node', () => waitFor('dpkg', () => node2.exists('/run/begun')));
  expect(await cordons()).toEqual(['', 'true']);
  expect(await lab.kubectl(['get', 'pods', '--output=name'])).toBe('');
  const plan = await lab.typed(['plan', '-i', 'inventory.yaml']);
  expect([plan.code, plan.stdout]).toEqual([3, expect.stringMatching(/node2 .*the patch run +cut off/)]);
});

test("the next run reboots the node and uncordons it, and keeps an operator's cordon", async () => {
  await offer(node1, 'tool', 2);
  await lab.kubectl(['cordon', 'node1']);
  const before = await Promise.all(lab.guests.map(bootId));
  await node2.disconnect();
  let released: Promise<unknown> | undefined;
  let reportedAtUncordon: Promise<string> | undefined;
  await lab.apply(PATCH, {
    onLine(line) {
      const { task, host, status } = JSON.parse(line);
      if (host !== 'node2') return;
      if (task === 'Check the settings of the patch run')
        released = node2.sh('sleep 5; touch /run/go').then(() => node2.disconnect());
      if (task === 'Uncordon the node' && status === 'changed')
        reportedAtUncordon = field('node2', '.status.nodeInfo.bootID');
    },
  });
  await released;
  expect(await cordons()).toEqual(['true', '']);
  expect(await versions(node2, 'kubelet plugin tool')).toBe('kubelet=1 plugin=1 tool=2');
  expect(await versions(node1, 'tool')).toBe('tool=2');
  expect(await node2.sh('apt-mark showhold; dpkg --audit')).toBe('');
  expect(await bootId(node1)).toBe(before[0]);
  expect(await bootId(node2)).not.toBe(before[1]);
  expect(await reportedAtUncordon).toBe(await bootId(node2));
  expect(await node2.exists(MARKER)).toBe(false);
});

test('a node with nothing to update is not drained', async () => {
  await createPod(lab, { name: 'stays', node: 'node2' });
  expect((await lab.apply(PATCH)).changed).toEqual([]);
  expect(await lab.kubectl(['get', 'pods', '--output=name'])).toBe('pod/stays');
});

test('an update that fails leaves the node cordoned, and "tsplay apply" finishes it once that is repaired', async () => {
  await offer(node2, 'tool', 3, { script: '[ -e /run/repaired ]' });
  const run = await lab.tsplay(PATCH);
  expect([run.code, run.problems]).toEqual([2, expect.stringContaining('post-installation script')]);
  expect(await cordons()).toEqual(['true', 'true']);
  await node2.sh('touch /run/repaired');
  await lab.apply(['playbooks/apply.yaml', '--limit', 'node2']);
  expect(await cordons()).toEqual(['true', '']);
  expect(await node2.sh('dpkg --audit')).toBe('');
});
