import { execFileSync, spawn } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/transport/connect.js';
import type { Target } from '../../src/transport/connection.js';
import type { Services } from '../../src/transport/link.js';
import { sh } from '../../src/transport/script.js';
import { resolveSettings } from '../../src/transport/ssh/settings.js';
import { proxyHost, startProxy } from '../support/proxy.js';
import { freePort, makeKey, type Sshd, startSshd } from '../support/sshd.js';
import { client, eventually, open, scratch, text, write } from './hosts.js';

let sshd: Sshd;
let name: string;
beforeAll(async () => {
  sshd = await startSshd({ hosts: 3, hostKeyTypes: ['ed25519', 'ecdsa', 'rsa'] });
  name = `[127.0.1.1]:${sshd.port}`;
});
afterAll(() => sshd.stop());
afterEach(() => void vi.unstubAllEnvs());

const isProgram = client.name === 'openssh';
const hostKey = (type = 'ed25519'): string => readFileSync(join(sshd.folder, `host_${type}.pub`), 'utf8').trim();
const strangerKey = (): string => makeKey(join(scratch(), 'key'));

/** The address that the host was reached at. `args` win over the test server's own. */
async function reach(args: string, fields: Partial<Target> = {}, services: Partial<Services> = {}): Promise<string> {
  const target = { ...sshd.target(), sshArgs: `${args} ${sshd.target().sshArgs}`, ...fields };
  return text(open(target, services).probe(sh`set -- $SSH_CONNECTION; printf %s $3`));
}

describe('host keys', () => {
  const trusting = (lines: string, args = ''): Promise<string> =>
    reach(`-o UserKnownHostsFile=${write(lines)} ${args}`);

  test.each(['ecdsa', 'rsa'])('the type on record is asked for: %s', async (type) => {
    expect(await trusting(`\uFEFF# comment\r\n\r\nother,${name} ${hostKey(type)} note\r\n`)).toBe('127.0.1.1');
  });

  test('the type on record is asked for when HostKeyAlgorithms adds others', async () => {
    expect(await trusting(`${name} ${hostKey('ecdsa')}\n`, '-o HostKeyAlgorithms=+ssh-rsa')).toBe('127.0.1.1');
  });

  test('entries hashed by ssh-keygen match', async () => {
    const file = write(`${name} ${hostKey()}\n`);
    execFileSync('ssh-keygen', ['-H', '-f', file], { stdio: 'ignore' });
    expect(await reach(`-o UserKnownHostsFile=${file}`)).toBe('127.0.1.1');
  });

  test('an unknown key is refused with the fix', async () => {
    await expect(trusting(`*,!${name},!127.0.1.? ${hostKey()}\n`)).rejects.toThrow(
      /not known.*ssh-keyscan.*accept-new/,
    );
  });

  test.each(['yes', 'accept-new', 'no'])('a changed key is refused under StrictHostKeyChecking=%s', async (mode) => {
    const attempt = trusting(`\n${name} ${strangerKey()}\n`, `-o StrictHostKeyChecking=${mode}`);
    await expect(attempt).rejects.toThrow(/has changed.*file:2.*ssh-keygen -R/);
  });

  test('a revoked key is refused although it is on record', async () => {
    await expect(trusting(`${name} ${hostKey()}\n@revoked * ${hostKey()}\n`)).rejects.toThrow(
      isProgram ? 'revoked in known_hosts' : /revoked in .*file:2/,
    );
  });

  test.each(['yes', 'no'])('accept-new records a key that OpenSSH finds, HashKnownHosts=%s', async (hashed) => {
    // OpenSSH 9.2 itself appends to a last line that has no line break.
    const file = write(`other ${strangerKey()}${isProgram ? '\n' : ''}`);
    await reach(`-o UserKnownHostsFile=${file} -o StrictHostKeyChecking=accept-new -o HashKnownHosts=${hashed}`);
    expect(execFileSync('ssh-keygen', ['-F', name, '-f', file], { encoding: 'utf8' })).toContain(hostKey());
    expect(readFileSync(file, 'utf8').includes(name)).toBe(hashed === 'no');
  });

  test('the operator is asked once, and no means no', async () => {
    const args = `-o UserKnownHostsFile=${join(scratch(), 'new', 'known_hosts')}`;
    await expect(reach(args, {}, { prompt: async () => 'no' })).rejects.toThrow('not known');
    const prompt = vi.fn(async (_question: string) => 'yes');
    await Promise.all([reach(args, {}, { prompt }), reach(args, {}, { prompt })]);
    const listed = execFileSync('ssh-keygen', ['-l', '-f', join(sshd.folder, 'host_ed25519.pub')], {
      encoding: 'utf8',
    });
    expect(prompt.mock.calls.map(([question]) => /SHA256:\S+/.exec(question)?.[0])).toEqual([listed.split(' ')[1]]);
  });
});

describe('keys', () => {
  function authorised(type: string, passphrase = '', file = join(scratch(), 'key')): string {
    appendFileSync(`${sshd.privateKeyFile}.pub`, `${makeKey(file, type, passphrase)}\n`);
    return file;
  }

  test.each(['rsa', 'ecdsa'])('%s logs in, after a key that is refused', async (type) => {
    const refused = join(scratch(), 'key');
    makeKey(refused);
    expect(await reach(`-i ${authorised(type)}`, { privateKeyFile: refused })).toBe('127.0.1.1');
  });

  // ssh takes the home folder from the user's account, which a test cannot change.
  test.skipIf(isProgram)('the default files are found', async () => {
    const home = scratch();
    mkdirSync(join(home, '.ssh'));
    authorised('ecdsa', '', join(home, '.ssh', 'id_ecdsa'));
    vi.stubEnv('HOME', home);
    expect(await reach('', { privateKeyFile: undefined })).toBe('127.0.1.1');
  });

  test('a refusal names what was tried and what could not be', async () => {
    const attempt = reach(`-i ${write('not a key')}`, { privateKeyFile: join(scratch(), 'missing') });
    await expect(attempt).rejects.toThrow(
      isProgram
        ? /missing: No such file.*file' are too open.*allows publickey/
        : /missing does not exist.*file cannot be used.*allows publickey/,
    );
  });

  test.each(['ed25519', 'ecdsa', 'rsa'])('a passphrase is asked once for all hosts: %s', async (type) => {
    const privateKeyFile = authorised(type, 'sesame');
    await expect(reach('', { privateKeyFile })).rejects.toThrow(/needs a passphrase.*ssh-add/);
    const answers = ['wrong', 'sesame'];
    const prompt = async (): Promise<string> => answers.shift() ?? expect.unreachable();
    const both = ['127.0.1.1', '127.0.1.2'];
    expect(await Promise.all(both.map((address) => reach('', { privateKeyFile, address }, { prompt })))).toEqual(both);
  });

  test('the agent signs, is forwarded on request, and obeys IdentitiesOnly', async () => {
    const socket = join(scratch(), 'agent');
    const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
    onTestFinished(() => void agent.kill());
    await eventually(() => expect(existsSync(socket)).toBe(true));
    const refused = join(scratch(), 'key');
    makeKey(refused);
    const key = authorised('rsa');
    execFileSync('ssh-add', [refused, key], { env: { ...process.env, SSH_AUTH_SOCK: socket }, stdio: 'ignore' });
    const args = `-o IdentityAgent=${socket}`;
    expect(await reach(args, { privateKeyFile: refused })).toBe('127.0.1.1');
    expect(await reach(`${args} -o IdentitiesOnly=yes`, { privateKeyFile: `${key}.pub` })).toBe('127.0.1.1');
    await expect(reach(`${args} -o IdentitiesOnly=yes`, { privateKeyFile: refused })).rejects.toThrow('refused');
    const forwarding = open({ ...sshd.target(), sshArgs: `-A ${args} ${sshd.target().sshArgs}` });
    expect(await text(forwarding.run(sh`ssh-add -l`))).toContain('(RSA)');

    const strict = await startSshd({ hosts: 1, config: ['AllowAgentForwarding no', 'MaxAuthTries 2'] });
    onTestFinished(strict.stop);
    const target = { ...strict.target(), sshArgs: `-A ${args} ${strict.target().sshArgs}` };
    const named = { ...target, sshArgs: `-o IdentitiesOnly=yes ${target.sshArgs}` };
    expect(await text(open(isProgram ? named : target).run(sh`echo "[$SSH_AUTH_SOCK]"`))).toBe('[]\n');
    await expect(open({ ...target, privateKeyFile: refused }).run(sh`true`)).rejects.toThrow('no more tries');
  });
});

describe('routes', () => {
  const config = (): string =>
    write(
      `Host *\nUser ${sshd.user}\nIdentityFile ${sshd.privateKeyFile}\nUserKnownHostsFile ${sshd.knownHostsFile}\nIdentityAgent none\n`,
    );

  test('hosts share one login to a chain of jump hosts, and get it back after a cut', async () => {
    const first = await proxyHost(sshd, 3);
    onTestFinished(first.stop);
    const file = config();
    appendFileSync(file, `Host gate\nHostName 127.0.1.3\nPort ${first.port}\nHostKeyAlias ${name}\n`);
    const sshArgs = `-F ${file} -J gate,${sshd.user}@127.0.1.3:${sshd.port}`;
    const hosts = [1, 2].map((n) => open({ ...sshd.target(n), sshArgs }));
    const ask = (): Promise<string[]> => Promise.all(hosts.map((host) => text(host.probe(sh`echo in`))));
    expect([await ask(), first.connections]).toEqual([['in\n', 'in\n'], 1]);
    first.cut();
    expect([await ask(), first.connections]).toEqual([['in\n', 'in\n'], 2]);
  });

  test('a failure says on which side of the jump host it was', async () => {
    const closed = await freePort();
    const via = (port: number): string => `-F ${config()} -J 127.0.1.2:${port}`;
    await expect(reach('', { sshArgs: via(closed) })).rejects.toThrow(/at the jump host.*connection refused/);
    await expect(reach('', { sshArgs: via(sshd.port), port: closed })).rejects.toThrow(
      /jump host .* says: Connection refused/,
    );
  });

  test('ProxyCommand carries the connection, or explains why not', async () => {
    const command = `ssh -F ${config()} -W %h:%p -q -p ${sshd.port} 127.0.1.2`;
    expect(await reach(`-o ProxyCommand="${command}"`)).toBe('127.0.1.1');
    // A bare "echo >&2" would close its output before it speaks, and ssh may end it in between.
    const refusing = `-o 'ProxyCommand sh -c "echo no way to %h >&2; exit 1"'`;
    await expect(reach(refusing)).rejects.toThrow('said: no way to 127.0.1.1');
    await expect(reach('-o ProxyCommand=%h', { address: 'a;b' })).rejects.toThrow('not a plain word');
  });

  const hasIPv6 = Object.values(networkInterfaces()).some((list) => list?.some((each) => each.address === '::1'));
  test.skipIf(!hasIPv6)('IPv6 addresses work', async () => {
    const proxy = await startProxy('127.0.1.1', sshd.port, { listen: '::1' });
    onTestFinished(proxy.stop);
    const args = `-o UserKnownHostsFile=${write(`[::1]:${proxy.port} ${hostKey()}\n`)}`;
    expect(await reach(args, { address: '::1', port: proxy.port })).toBe('127.0.1.1');
  });

  test('chosen algorithms are used, passing over those that ssh2 lacks', async () => {
    const args = '-c aes256-ctr -o KexAlgorithms=sntrup761x25519-sha512@openssh.com,ecdh-sha2-nistp256';
    expect(await reach(args)).toBe('127.0.1.1');
    await expect(reach('-c aes128-cbc')).rejects.toThrow(/no matching .*cipher/);
  });
});

describe.skipIf(isProgram)('settings', () => {
  test.each(['web1', 'web10', 'db', 'DB.example.test', 'other'])('for %s are those of ssh -G', (address) => {
    const file = write('', 'config');
    const folder = dirname(file);
    writeFileSync(join(folder, 'b.conf'), 'Port 2202\nHost nothing\n  User nobody\n');
    writeFileSync(join(folder, 'a.conf'), 'ConnectTimeout=1m5s\n');
    const lines = [
      ['Host web? !web2', `  Include ${folder}/*.conf`, '  user "deploy" # who', '  HostName %h.example.test'],
      ['Host db', '\tHostname = 192.0.2.7', '  IdentityFile "/keys/with space"'],
      ['Match host 192.0.2.*,db.* !user root2 exec "test %p = 22"', '  Port 2200'],
      ['Match final host *.example.test', '  ServerAliveInterval 7'],
      ['Host *', '  User fallback', '  Port 22', '  IdentityFile /keys/all', '  ConnectTimeout 3'],
      ['Match final all', '  ServerAliveInterval 9'],
    ];
    writeFileSync(file, lines.flat().join('\n'));
    const real = execFileSync('ssh', ['-G', '-T', '-F', file, address], { encoding: 'utf8' });
    const said = (option: string): string[] =>
      [...real.matchAll(new RegExp(`^${option} (.*)`, 'gm'))].map((m) => `${m[1]}`);
    const ours = resolveSettings({ kind: 'ssh', address, sshArgs: `-F ${file}` }, expect.unreachable);
    expect(
      [
        ours.host.toLowerCase(),
        ours.user,
        ours.port,
        ours.connectTimeoutMs / 1000,
        ours.keepaliveMs / 1000,
        ...ours.identityFiles,
      ].map(String),
    ).toEqual(['hostname', 'user', 'port', 'connecttimeout', 'serveraliveinterval', 'identityfile'].flatMap(said));
  });

  test.each([
    ['localnetwork 127.0.0.0/8', 1],
    ['localnetwork=2001:db8::/32,127.0.0.1', 1],
    ['localnetwork 203.0.113.0/24', 22],
    ['!localnetwork 203.0.113.0/24', 1],
    ['version OpenSSH_*', 1],
    ['version OpenSSH_3.*', 22],
    ['command "rsync *"', 22],
    ['command ""', 22],
    ['command *', 1],
  ])('Match %s', (criterion, port) => {
    const sshArgs = `-F ${write(`Match ${criterion}\n  Port 1\n`)}`;
    expect(resolveSettings({ kind: 'ssh', address: 'web', sshArgs }, expect.unreachable).port).toBe(port);
  });

  test('a system-wide crypto policy gives no warning, and its RSA size is held', async () => {
    const policy = write(
      [
        'GSSAPIKexAlgorithms gss-curve25519-sha256-',
        'HostbasedAcceptedAlgorithms ssh-ed25519',
        'CASignatureAlgorithms ssh-ed25519',
        'RequiredRSASize 2048',
      ].join('\n'),
    );
    const sshArgs = `${sshd.target().sshArgs} -F ${policy} -o HostKeyAlgorithms=rsa-sha2-512`;
    const warn = vi.fn();
    expect([await reach('', { sshArgs }, { warn }), warn.mock.calls]).toEqual(['127.0.1.1', []]);
    await expect(reach('', { sshArgs: `${sshArgs} -o RequiredRSASize=2049` })).rejects.toThrow('has 2048 bits');
  });

  test('the inventory wins over arguments, and they over ~/.ssh/config', () => {
    const home = scratch();
    mkdirSync(join(home, '.ssh'));
    writeFileSync(join(home, '.ssh', 'config'), 'Include more\nPort 1\nUser c\n');
    writeFileSync(join(home, '.ssh', 'more'), 'HostName 192.0.2.1\n');
    vi.stubEnv('HOME', home);
    const settings = resolveSettings({ kind: 'ssh', address: 'web', user: 'a', sshArgs: '-p2 -l b' }, () => {});
    expect(settings).toMatchObject({ host: '192.0.2.1', port: 2, user: 'a' });
  });

  test.each([
    ['-o StrictHostKeyCheking=no', 'Did you mean "StrictHostKeyChecking"?'],
    ['-o StrictHostKeyChecking=maybe', 'cannot be "maybe": use yes, ask'],
    ['-o ConnectTimeout=soon', 'cannot be "soon"'],
    ['-o User', 'User needs a value'],
    ['-W x:1', '-W is not supported'],
    ['stray', '"stray" is not an option'],
    ['-o "open', 'unclosed quote'],
    ['-F /does/not/exist', 'does not exist'],
    ['-o RevokedHostKeys=/x', 'RevokedHostKeys needs the OpenSSH program'],
  ])('%s is an error', async (args, message) => {
    await expect(reach('', { client: 'ssh2', sshArgs: `${sshd.target().sshArgs} ${args}` })).rejects.toThrow(message);
  });

  test('an option without effect is a warning, once, unless it is harmless', async () => {
    const services = { warn: vi.fn() };
    const args = '-C -o ControlMaster=auto -o ControlPersist=60s -o SetEnv=A=b';
    for (const n of [1, 2]) {
      const host = connect({ ...sshd.target(n), sshArgs: `${sshd.target().sshArgs} ${args}` }, services);
      await host.probe(sh`true`);
      await host.close();
    }
    expect(services.warn.mock.calls).toEqual([['the SSH arguments: SetEnv is not supported and has no effect']]);
  });
});
