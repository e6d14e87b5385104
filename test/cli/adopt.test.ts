// The real program against recorded hosts, over SSH on loopback.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CRI, cluster, type Listed, type Machine, machine } from '../cluster/adopt/machines.js';
import { tsplay, workspace } from '../support/cli.js';
import { startRecordedHosts } from '../support/recorded-hosts.js';

let hosts: Awaited<ReturnType<typeof startRecordedHosts>>;
afterEach(() => hosts?.stop());

type Node = Listed & Machine & { down?: boolean };

async function start(nodes: Node[]): Promise<string> {
  hosts = await startRecordedHosts(
    nodes.map((node, index) =>
      node.down
        ? null
        : {
            name: `node${index + 1}`,
            host: machine(node).answers,
            cluster: index === 0 ? cluster(nodes).answers : undefined,
          },
    ),
  );
  return `root@127.0.1.1:${hosts.port}`;
}

const PASSWORD = 'pull {{ 7 }} secret';
const LOGIN = {
  config: `[${CRI}.registry.configs."registry.example.test".auth]\nusername = "pull"\npassword = "${PASSWORD}"\n`,
};

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const events = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true })
    .map(String)
    .filter((path) => statSync(join(folder, path)).isFile());

async function expectEmptyPlan(cwd: string, next: string[]): Promise<void> {
  const { code, stdout, stderr } = await tsplay([...next.slice(1), '--output', 'json'], { cwd });
  const remarkable = events(stdout).filter(
    ({ type, status }) => type === 'warning' || /changed|failed|unreach/.test(status),
  );
  expect([code, stderr, remarkable]).toEqual([0, '', []]);
}

const nextIn = (stdout: string): string[] => stdout.trim().split('\n').at(-1)?.trim().split(' ') ?? [];

test('it asks the cluster once and each node once, only reads, and the next step that it prints finds nothing', async () => {
  const host = await start([LOGIN, { ...LOGIN, labels: { disk: 'ssd' } }, LOGIN]);
  const cwd = workspace();
  const { code, stdout, stderr } = await tsplay(
    ['adopt', host, 'prod', ...hosts.flags, '-v', '--diff', '--report', 'r.html'],
    { cwd },
  );
  expect(code, stdout + stderr).toBe(0);
  expect(hosts.requests.map((request) => request.host).sort()).toEqual(['node1', 'node1', 'node2', 'node3']);
  expect(hosts.requests.filter(({ scripts }) => scripts.length === 0)).toEqual([]);
  expect(hosts.logins.sort()).toEqual(['root@node1', 'root@node2', 'root@node3']);
  expect(filesIn(join(cwd, 'prod')).filter((path) => read(cwd, 'prod', path).includes(PASSWORD))).toEqual([
    'group_vars/all/secrets.yaml',
  ]);
  expect(statSync(join(cwd, 'prod/group_vars/all/secrets.yaml')).mode & 0o777).toBe(0o600);
  expect(stdout + stderr + read(cwd, 'r.html')).not.toContain('7 }} secret');
  expect(nextIn(stdout).join(' ')).toBe('tsplay plan -i prod/inventory.yaml');
  await expectEmptyPlan(cwd, nextIn(stdout));
});

test('with a vault password no file holds a secret in the clear', async () => {
  const host = await start([LOGIN]);
  const cwd = workspace({ pw: 'open sesame\n' });
  const { stdout } = await tsplay(['adopt', host, ...hosts.flags, '--vault-password-file', 'pw'], { cwd });
  expect(read(cwd, 'group_vars/all/secrets.yaml')).toMatch(/^\$ANSIBLE_VAULT/);
  expect(filesIn(cwd).filter((path) => read(cwd, path).includes(PASSWORD))).toEqual([]);
  await expectEmptyPlan(cwd, nextIn(stdout));
});

test('"tsplay run" runs the same playbook', async () => {
  const host = await start([{}, {}]);
  const cwd = workspace();
  const args = ['run', 'playbooks/adopt.yaml', '-e', `adopt_host=${host} adopt_folder=a`, '--output', 'json'];
  const { code, stdout } = await tsplay([...args, ...hosts.flags], { cwd });
  expect(code, stdout).toBe(0);
  await expectEmptyPlan(
    cwd,
    events(stdout)
      .find(({ module, type }) => type === 'task' && module === 'adopt_write')
      .result.next.split(' '),
  );
});

test('a node that is down, not Ready or on another runtime is named, and the exit code says so', async () => {
  const host = await start([{}, { down: true }, { ready: false }, { runtime: 'cri-o://1.34.0' }]);
  const cwd = workspace();
  const { code, stdout } = await tsplay(['adopt', host, 'a', ...hosts.flags], { cwd });
  expect(code).toBe(4);
  for (const said of [
    /node2: not adopted: .*refused/,
    /node3: adopted, but not Ready/,
    /node4: not adopted: it runs cri-o/,
    /tsplay adopt \S+ NEW_FOLDER/,
  ])
    expect(stdout).toMatch(said);
  const { kube_node, not_adopted } = parse(read(cwd, 'a/inventory.yaml'));
  expect([Object.keys(kube_node.hosts), Object.keys(not_adopted.hosts)]).toEqual([['node3'], ['node2', 'node4']]);

  const limited = await tsplay(['adopt', host, 'b', '--limit', '!node2', ...hosts.flags], { cwd });
  expect([limited.code, /node2: not adopted: it is not within the limit/.test(limited.stdout)]).toEqual([2, true]);
});

test('a name from ssh_config lends the nodes its user, key and jump host', async () => {
  await start([{}, {}]);
  const common = `  Port ${hosts.port}\n  User root\n  IdentityFile ${hosts.privateKeyFile}\n  UserKnownHostsFile ${hosts.knownHostsFile}\n`;
  const cwd = workspace({
    '.ssh/config': `Host cp\n  HostName 127.0.1.1\n  ProxyJump gate\n${common}Host gate\n  HostName 127.0.1.1\n${common}`,
  });
  const flags = ['--ssh-common-args', `-F ${cwd}/.ssh/config -o IdentityAgent=none`];
  const { code, stdout } = await tsplay(['adopt', 'cp', 'a', ...flags], { cwd });
  expect(code, stdout).toBe(0);
  expect(hosts.logins).toEqual(expect.arrayContaining(['node1 -> 127.0.1.2', 'root@node2']));
  await expectEmptyPlan(cwd, nextIn(stdout));

  hosts.logins.length = 0;
  const jumped = await tsplay(['adopt', 'gate', 'b', '--jump', ...flags], { cwd });
  expect([jumped.code, hosts.logins.filter((login) => login.includes('->'))]).toEqual([0, ['node1 -> 127.0.1.2']]);
  await expectEmptyPlan(cwd, nextIn(jumped.stdout));
});

test.each([
  ['ansible_ssh_common_args', ['--jump'], () => `-o UserKnownHostsFile=${hosts.knownHostsFile}`],
  ['ansible_host', [], () => '127.0.1.1'],
])(
  '-e %s, which would replace the way to the other nodes, is refused before they are dialled',
  async (name, more, value) => {
    const host = await start([{}, {}]);
    const cwd = workspace({});
    const extra = ['-e', JSON.stringify({ [name]: value() })];
    const { code, stdout } = await tsplay(['adopt', host, 'a', ...hosts.flags, ...more, ...extra], { cwd });
    expect([code, hosts.logins], stdout).toEqual([2, ['root@node1']]);
    expect(stdout).toContain(`-e ${name} would replace what node2 is reached by`);
  },
);

test('an extra variable that agrees with the way to the other nodes is no fault', async () => {
  const host = await start([{}, {}]);
  const argv = ['adopt', host, 'a', ...hosts.flags, '-e', `ansible_port=${hosts.port}`];
  const { code, stdout } = await tsplay(argv, { cwd: workspace({}) });
  expect([code, hosts.logins], stdout).toEqual([0, ['root@node1', 'root@node2']]);
});

test('a given inventory says how its hosts are reached, whatever it calls them', async () => {
  await start([{ address: '127.0.9.1' }, { address: '127.0.9.2' }]);
  const inventory = `first ansible_host=127.0.1.1\nsecond ansible_host=127.0.1.2 ip=127.0.9.2 ansible_password=opens-it\n[all:vars]\nansible_port=${hosts.port}\nansible_user=root\n`;
  const cwd = workspace({ 'old.ini': inventory });
  const { code, stdout } = await tsplay(['adopt', 'first', 'a', '-i', 'old.ini', ...hosts.flags], { cwd });
  expect(code, stdout).toBe(0);
  expect(parse(read(cwd, 'a/inventory.yaml')).kube_node.hosts.node2).toMatchObject({
    ansible_host: '127.0.1.2',
    node_ip: '127.0.9.2',
  });
  expect(filesIn(join(cwd, 'a')).filter((path) => read(cwd, 'a', path).includes('opens-it'))).toEqual([
    'group_vars/all/secrets.yaml',
  ]);
  await expectEmptyPlan(cwd, nextIn(stdout));
});

test.each([
  ['prod/inventory.yaml', /prod\/inventory.yaml already exists/],
  ['prod/group_vars/all.yml', /prod\/group_vars already exists/],
  ['prod', /prod is not a folder/],
])('%s stops it before any connection', async (path, message) => {
  const host = await start([{}]);
  const cwd = workspace({ [path]: 'mine: 1\n' });
  const { code, stderr } = await tsplay(['adopt', host, 'prod', ...hosts.flags], { cwd });
  expect([code, hosts.logins, read(cwd, path)]).toEqual([1, [], 'mine: 1\n']);
  expect(stderr).toMatch(message);
});

test('nothing is written under --check, for a worker, for a misspelt limit or for a host that is no host', async () => {
  const host = await start([{}, {}]);
  const cwd = workspace();
  const outcome = async (...args: string[]) => {
    const { code, stdout, stderr } = await tsplay(['adopt', ...args, ...hosts.flags], { cwd });
    return `${code} ${stdout}${stderr}`;
  };
  expect(await outcome(host, 'a', '--check', '--diff')).toMatch(/^0 .*\+ ?kube_node:/s);
  expect(await outcome(host.replace('1.1:', '1.2:'), 'a')).toMatch(/^2 .*Name a control-plane host/s);
  expect(await outcome(host, 'a', '--limit', 'nod2')).toMatch(/^2 .*"nod2".*Did you mean "node2"/s);
  expect(await outcome('root@127.0.1.1:99999', 'a')).toMatch(/^1 .*user@host:port/s);
  expect(existsSync(join(cwd, 'a'))).toBe(false);
});
