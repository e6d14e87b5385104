import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Target } from '../../src/transport/connection.js';
import { availableDescriptors } from '../../src/transport/descriptors.js';
import { sh } from '../../src/transport/script.js';
import { proxyHost, type SshProxy } from '../support/proxy.js';
import { freePort, type Sshd, type SshdOptions, startSshd } from '../support/sshd.js';
import { eventually, isAlive, open, pidsIn, scratch, text, write } from './hosts.js';

let sshd: Sshd;
beforeAll(async () => {
  sshd = await startSshd({ hosts: 1 });
});
afterAll(() => sshd.stop());

async function proxied(server = sshd): Promise<SshProxy> {
  const proxy = await proxyHost(server);
  onTestFinished(proxy.stop);
  return proxy;
}

async function special(options: SshdOptions): Promise<Sshd> {
  const server = await startSshd({ hosts: 1, ...options });
  onTestFinished(server.stop);
  return server;
}

const withArgs = (target: Target, args: string): Target => ({ ...target, sshArgs: `${target.sshArgs} ${args}` });

describe('connecting', () => {
  test('a script with its input is one round trip on the wire, on one connection', async () => {
    const proxy = await proxied();
    const host = open(proxy.target);
    await host.probe(sh`true`);
    proxy.roundTrips = 0;
    await Promise.all([host.probe(sh`echo a`), host.probe(sh`echo b`)]);
    await host.run(sh`cat`, { stdin: Buffer.from('input') });
    expect([proxy.roundTrips, proxy.connections]).toEqual([2, 1]);
  });

  test('a refused port says so', async () => {
    const host = open({ ...sshd.target(), port: await freePort() });
    await expect(host.probe(sh`true`)).rejects.toThrow(/cannot connect to 127.0.1.1:\d+: connection refused/);
  });

  test('a port that says nothing times out', async () => {
    const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.1.1');
    onTestFinished(() => void silent.close());
    await once(silent, 'listening');
    const host = open({ ...sshd.target(), port: (silent.address() as AddressInfo).port, connectTimeoutMs: 1000 });
    await expect(host.probe(sh`true`)).rejects.toThrow(/within 1 s/);
  });

  test('a host beyond MaxStartups is tried again', async () => {
    const busy = await special({ config: ['MaxStartups 1'] });
    const squatter = connect(busy.port, '127.0.1.1');
    await once(squatter, 'data');
    const answer = text(open(busy.target()).probe(sh`echo in`));
    await eventually(() => expect(busy.log()).toContain('MaxStartups'));
    squatter.destroy();
    expect(await answer).toBe('in\n');
  });

  test.each(['ProxyJump', 'ProxyCommand'])('24 hosts get through a %s that takes two at a time', async (kind) => {
    const [gate, inner] = await Promise.all([special({ config: ['MaxStartups 2'] }), special({ hosts: 24 })]);
    const config = write(
      [
        `Host gate\nHostName 127.0.1.1\nPort ${gate.port}\nIdentityFile ${gate.privateKeyFile}`,
        `Host *\nUserKnownHostsFile ${gate.knownHostsFile} ${inner.knownHostsFile}\nIdentityAgent none`,
        'KexAlgorithms curve25519-sha256\nConnectTimeout 40',
      ].join('\n'),
    );
    const route = kind === 'ProxyJump' ? '-J gate' : `-o ProxyCommand="ssh -F ${config} -W %h:%p gate"`;
    const hosts = Array.from({ length: 24 }, (_, n) =>
      open({ ...inner.target(n + 1), sshArgs: `-F ${config} ${route}` }),
    );
    expect(await Promise.all(hosts.map((host) => text(host.probe(sh`echo in`))))).toEqual(hosts.map(() => 'in\n'));
    expect(gate.log().includes('MaxStartups')).toBe(kind === 'ProxyCommand');
  });

  test.each(['chacha20-poly1305@openssh.com', 'aes128-gcm@openssh.com', 'aes128-ctr'])(
    '%s works on both sides of a jump host',
    async (cipher) => {
      const both = await special({ hosts: 2 });
      const config = write(
        [
          `Host gate\nHostName 127.0.1.1\nPort ${both.port}\nIdentityFile ${both.privateKeyFile}`,
          `Host *\nUserKnownHostsFile ${both.knownHostsFile}\nIdentityAgent none\nCiphers ${cipher}`,
        ].join('\n'),
      );
      const host = open({ ...both.target(2), sshArgs: `-F ${config} -J gate` });
      const word = 'x'.repeat(3_000_000);
      expect((await text(host.run(sh`cat`, { stdin: Buffer.from(word) }))) === word).toBe(true);
    },
  );

  test('a host that asks whether the client is alive is answered', async () => {
    const asking = await special({ config: ['ClientAliveInterval 1', 'ClientAliveCountMax 1'] });
    expect(await text(open(asking.target()).run(sh`sleep 4; echo still`))).toBe('still\n');
  });

  test('a cut at any step of the first probe is survived', async () => {
    const steps = [1, 2, 3, 4, 5, 6, 7].flatMap((count) =>
      (['request', 'answer'] as const).map((how) => ({ count, how })),
    );
    const answers = steps.map(async ({ count, how }) => {
      const proxy = await proxied();
      proxy.cutAt(count, how);
      return text(open(proxy.target).probe(sh`echo in`));
    });
    expect(await Promise.all(answers)).toEqual(steps.map(() => 'in\n'));
  });

  test.each([1, 2])('MaxSessions %i is enough for a lock and many scripts', async (sessions) => {
    const narrow = await special({ config: [`MaxSessions ${sessions}`] });
    const host = open(narrow.target());
    const folder = sh`${scratch()}`;
    const many = (): Promise<string[]> => Promise.all([1, 2, 3, 4].map((n) => text(host.run(sh`printf ${n}`))));
    expect(await host.lock(folder, 'play', 'me')).toMatchObject({ held: true });
    expect(await many()).toEqual(['1', '2', '3', '4']);
    await host.reset();
    await host.run(sh`sleep 1 &`);
    expect(await many()).toEqual(['1', '2', '3', '4']);
    expect(await open(narrow.target()).lock(folder, 'play', 'rival')).toEqual({ held: false, holder: 'me' });
  });

  test('waiting for a lock under MaxSessions 1 does not pile up logins', async () => {
    const narrow = await special({ config: ['MaxSessions 1'] });
    const proxy = await proxied(narrow);
    const folder = sh`${scratch()}`;
    await open(narrow.target()).lock(folder, 'play', 'rival');
    const host = open(proxy.target);
    await host.probe(sh`true`);
    for (let tries = 0; tries < 4; tries++) expect((await host.lock(folder, 'play', 'me')).held).toBe(false);
    expect(proxy.connections).toBe(2);
  });

  test('the descriptors that are left are counted', () => {
    const limit = Number(execFileSync('/bin/sh', ['-c', 'ulimit -n'], { encoding: 'utf8' }));
    expect(availableDescriptors()).toBe(limit - readdirSync('/dev/fd').length);
  });
});

describe('a lost connection', () => {
  test.each([
    ['half', ''],
    ['answer', 'ran\n'],
  ] as const)('never repeats a run: cut at the %s', async (how, effect) => {
    const proxy = await proxied();
    const host = open(proxy.target);
    const file = write('');
    await host.probe(sh`true`);
    proxy.cutAt(proxy.roundTrips + 1, how);
    await expect(host.run(sh`echo ran >>${file}`)).rejects.toMatchObject({ outcomeUnknown: true });
    expect(await text(host.probe(sh`cat ${file}`))).toBe(effect);
  });

  test('is not needed to abort a script that leaves its input unread', async () => {
    const file = join(scratch(), 'pid');
    const stop = new AbortController();
    const options = { stdin: Buffer.alloc(5_000_000), signal: stop.signal };
    const running = open(sshd.target()).run(sh`sleep 100 & echo $! >${file}; wait`, options);
    const pids = await pidsIn(file);
    stop.abort(new Error('enough'));
    await expect(running).rejects.toThrow('enough');
    await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  });

  test('is noticed by keepalives', async () => {
    const proxy = await proxied();
    const host = open(withArgs(proxy.target, '-o ServerAliveInterval=1 -o ServerAliveCountMax=0'));
    await host.probe(sh`true`);
    proxy.freeze();
    await expect(host.run(sh`true`)).rejects.toThrow(/lost the connection.*Keepalive timeout/);
  });

  test.each([0, 5_000_000])('ends a script with %i bytes of unread input', async (size) => {
    const proxy = await proxied();
    const file = join(scratch(), 'pid');
    const running = open(proxy.target).run(sh`sleep 100 & echo $! $$ >${file}; wait`, { stdin: Buffer.alloc(size) });
    const pids = await pidsIn(file);
    proxy.cut();
    await expect(running).rejects.toMatchObject({ outcomeUnknown: true });
    await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  });
});

describe.each(['with flock', 'without flock'])('a lock %s', (kind) => {
  let server: Sshd;
  beforeAll(async () => {
    const bin = scratch();
    for (const name of ['cat', 'tee', 'mkdir', 'rm', 'tail', 'sleep', ...(kind === 'with flock' ? ['flock'] : [])]) {
      symlinkSync(`/usr/bin/${name}`, join(bin, name));
    }
    server = await startSshd({ hosts: 1, config: [`SetEnv PATH=${bin} HOME=${bin}`] });
  });
  afterAll(() => server.stop());

  test('dies with the connection, and nothing runs if a rival has taken it', async () => {
    const proxy = await proxied(server);
    const [host, rival] = [open(proxy.target), open(server.target())];
    const folder = scratch();
    await host.lock(sh`${folder}`, 'play', 'me');
    expect(await rival.lock(sh`${folder}`, 'play', 'rival')).toEqual({ held: false, holder: 'me' });
    proxy.cut();
    await eventually(async () => expect((await rival.lock(sh`${folder}`, 'play', 'rival')).held).toBe(true));
    await expect(host.run(sh`: >${folder}/ran`)).rejects.toThrow(/"play" was lost, .* taken by rival/);
    expect(existsSync(join(folder, 'ran'))).toBe(false);
  });

  test('is taken back from a connection that the host still believes in', async () => {
    const proxy = await proxied(server);
    const host = open(proxy.target);
    const folder = sh`${scratch()}`;
    await host.lock(folder, 'play', 'me');
    proxy.freeze();
    await host.reset();
    expect(await text(host.run(sh`echo on`))).toBe('on\n');
    expect(await open(server.target()).lock(folder, 'play', 'rival')).toEqual({ held: false, holder: 'me' });
  });

  test('never has two holders', async () => {
    const host = open(server.target());
    const folder = sh`${scratch()}`;
    const attempts = await Promise.all([1, 2, 3, 4, 5].map((n) => host.lock(folder, 'play', `run ${n}`)));
    expect(attempts.filter((attempt) => attempt.held).length).toBeLessThanOrEqual(1);
  });
});

describe('the controller', () => {
  function startController(file: string): ReturnType<typeof spawn> {
    const source = new URL('../../src/transport/', import.meta.url);
    const program = `
      import { connect } from '${source}connect.ts';
      import { sh } from '${source}script.ts';
      process.on('SIGINT', () => console.log('interrupted'));
      const script = sh\`echo $$ >${file}; until [ -e ${file}.go ]; do sleep 0.02; done; echo finished >${file}.end\`;
      const host = connect({ kind: 'local', address: '' }, { warn() {} });
      await host.run(script);
      await host.close();`;
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program], {
      detached: true,
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }

  test("keeps the terminal's Ctrl-C from local scripts, and exits after closing", async () => {
    const file = join(scratch(), 'pid');
    const controller = startController(file);
    await pidsIn(file);
    process.kill(-Number(controller.pid), 'SIGINT');
    execFileSync('touch', [`${file}.go`]);
    expect(await once(controller, 'exit')).toEqual([0, null]);
    expect(readFileSync(`${file}.end`, 'utf8')).toBe('finished\n');
  });

  test('leaves nothing running when it is killed', async () => {
    const file = join(scratch(), 'pid');
    const controller = startController(file);
    const pids = await pidsIn(file);
    controller.kill('SIGKILL');
    await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  });
});
