// Servers as people get them: Debian 13, with a firewall, cloud-init, sudo-rs and rust-coreutils.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { existingCluster, removePodNetwork, waitUntilReady } from '../cluster.js';
import { expectNoPlan, plan } from '../commands.js';
import { type GuestName, Lab, waitFor } from '../lab.js';
import { ADD_NODE, declare, hostState, isConfigured } from '../nodes.js';
import { expectToReach, runServer } from '../pod-traffic.js';

let lab: Lab;
let server: string;

beforeAll(async () => {
  lab = await Lab.start({ snapshot: existingCluster });
  declare(lab, []);
  await removePodNetwork(lab);
  await lab.apply(['playbooks/create-cluster.yaml']);
  server = await runServer(lab, 'server', 'node1');
});
afterAll(() => lab?.stop());

async function reachesKubelet(name: GuestName): Promise<boolean> {
  const { code } = await lab.guest('node1').attempt(`curl -sk -m 20 https://${lab.guest(name).address}:10250/healthz`);
  return code === 0;
}

/** The node joins behind its firewall, which the commands of the warning, and nothing else, then open. */
async function joinsBehind(firewall: string, name: GuestName): Promise<void> {
  const planned = await plan(lab);
  expect(JSON.stringify(planned)).toContain(`${firewall} is on, and no rule names 10250/tcp (the kubelet), 8472/udp`);

  const { warnings } = await lab.apply([ADD_NODE]);

  expect(await isConfigured(lab.guest(name))).toBe(true);
  await waitUntilReady(lab, name);
  expect(await reachesKubelet(name), 'through a firewall that tsplay has left alone').toBe(false);
  const warning = warnings.find((each) => each.includes(`${firewall} is on`)) ?? '';
  await lab.guest(name).sh(warning.match(/^ {2}.*/gm)?.join('\n') ?? 'false');
  expect(await reachesKubelet(name)).toBe(true);
  await expectPodTraffic(name, 'new');
}

async function expectPodTraffic(node: GuestName, label: string): Promise<void> {
  await expectToReach(lab, server, { name: `from-${node}-${label}`, node });
  const own = await runServer(lab, `on-${node}-${label}`, node);
  await expectToReach(lab, own, { name: `to-${node}-${label}`, node: 'node1' });
}

async function expectConverged(): Promise<void> {
  const before = await Promise.all(lab.guests.map(hostState));
  expect((await lab.apply([ADD_NODE])).changed).toEqual([]);
  expect(await Promise.all(lab.guests.map(hostState))).toEqual(before);
  await expectNoPlan(lab);
}

describe('with ufw and cloud-init', () => {
  const SEED = '/var/lib/cloud/seed/nocloud';
  const USER_DATA = `#cloud-config
hostname: debian
preserve_hostname: false
manage_etc_hosts: true
ssh_deletekeys: false
ssh_genkeytypes: []
users: []
disable_root: false
locale: false
bootcmd: ["echo >>/var/boots"]
`;

  async function reboot(): Promise<void> {
    await lab.guest('node2').reboot();
    await lab.guest('node2').sh('systemctl start cloud-init.target; test -f /run/cloud-init/result.json');
  }

  test('a node joins, and the commands that the run prints let the kubelet and the pods be reached', async () => {
    const node = await lab.addBlank('node2', 'debian13');
    await node.write(`${SEED}/meta-data`, 'instance-id: first\n');
    await node.write(`${SEED}/network-config`, 'config: disabled\n');
    await node.write(`${SEED}/user-data`, USER_DATA);
    await reboot();
    await node.sh('ufw allow 22/tcp; ufw --force enable');
    expect(await node.sh('. /etc/os-release; echo $VERSION_ID; cat /etc/hosts')).toMatch(/^13\n.*manage_etc_hosts/s);
    declare(lab, ['node2'], { hostVars: { node2: { hosts_entries: { 'store.example.test': '10.77.0.50' } } } });

    await joinsBehind('ufw', 'node2');
  });

  test('after a reboot, in which cloud-init writes /etc/hosts anew, it has its name and entries and runs pods', async () => {
    const node = lab.guest('node2');
    await node.sh('echo "10.77.0.51 by-hand" >>/etc/hosts');

    await reboot();

    expect(await node.sh('wc -l </var/boots')).toBe('2');
    const hosts = await node.sh('cat /etc/hosts');
    expect(hosts).not.toContain('by-hand');
    expect(hosts).toContain('10.77.0.12 node2\n10.77.0.50 store.example.test');
    expect(await isConfigured(node)).toBe(true);
    expect(await node.sh('ufw status')).toContain('Status: active');
    await waitFor('the kubelet', () => reachesKubelet('node2'));
    await expectPodTraffic('node2', 'rebooted');
    await expectConverged();
  });

  test('it is removed', async () => {
    await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node2', '-e', 'drain_force=true']);
    expect(await lab.guest('node2').sh('ufw status; ls /etc/kubernetes/kubelet.conf 2>&1 || :')).toMatch(
      /Status: active.*No such file/s,
    );
    await lab.remove('node2');
  });
});

describe('with firewalld, sudo-rs and rust-coreutils', () => {
  const password = `it's a "pass" $word`;
  const login = (more: object) => declare(lab, ['node3'], { hostVars: { node3: { ansible_user: 'lab', ...more } } });

  test('a missing or wrong sudo password is named', async () => {
    const node = await lab.addBlank('node3', 'debian13-rust');
    await node.sh('chpasswd; echo "lab ALL=(ALL) ALL" >/etc/sudoers.d/lab', `lab:${password}\n`);
    expect(await node.sh('sudo --version; for name in cat stat install; do $name --version; done 2>&1')).toMatch(
      /sudo-rs.*(uutils.*){3}/s,
    );
    expect(await node.sh('. /etc/os-release; echo $VERSION_ID; firewall-cmd --state')).toBe('13\nrunning');

    login({});
    expect((await lab.tsplay([ADD_NODE, '--limit', 'node3'])).problems).toContain('Pass -K');
    login({ ansible_become_password: 'wrong' });
    expect((await lab.tsplay([ADD_NODE, '--limit', 'node3'])).problems).toContain('did not accept the password');
  });

  test('a node joins, and the commands that the run prints let the kubelet and the pods be reached', async () => {
    login({ ansible_become_password: password });

    await joinsBehind('firewalld', 'node3');

    await expectConverged();
  });

  test('a new registry reaches it, and it is removed', async () => {
    const registries = [...(lab.vars.registries as object[]), await lab.registries.second.serve({ ca: 'second' })];
    login({ ansible_become_password: password, registries });
    expect((await lab.apply([ADD_NODE])).changed).toContainEqual(expect.stringMatching(/^node3: .*CA/));
    await expectConverged();

    await lab.apply(['playbooks/remove-node.yaml', '-e', 'remove_nodes=node3', '-e', 'drain_force=true']);

    expect(await lab.guest('node3').exists('/etc/kubernetes/kubelet.conf')).toBe(false);
  });
});
