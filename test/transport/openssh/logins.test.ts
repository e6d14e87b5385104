import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Target } from '../../../src/transport/connection.js';
import type { Services } from '../../../src/transport/link.js';
import { sh } from '../../../src/transport/script.js';
import { startTsplay, tsplay, workspace } from '../../support/cli.js';
import { makeKey, type Sshd, spawnTethered, startSshd } from '../../support/sshd.js';
import { commandLines, eventually, open, pidsIn, scratch, text, write } from '../hosts.js';
import { hasKerberos, startRealm } from './realm.js';

const me = userInfo().username;
const authority = join(scratch(), 'ca');
let sshd: Sshd;

function sign(key: string, ...args: string[]): void {
  execFileSync('ssh-keygen', ['-q', '-s', authority, '-I', 'test', ...args, `${key}.pub`]);
}

/** A key that the server knows only through its certificate. */
function certified(...args: string[]): string {
  const key = join(scratch(), 'key');
  makeKey(key);
  sign(key, ...args);
  return key;
}

beforeAll(async () => {
  makeKey(authority);
  sshd = await startSshd({ hosts: 2, config: [`TrustedUserCAKeys ${authority}.pub`] });
});
afterAll(() => sshd.stop());
afterEach(() => void vi.unstubAllEnvs());

function logIn(fields: Partial<Target>, args = '', services: Partial<Services> = {}, server = sshd): Promise<string> {
  const target = { ...server.target(), sshArgs: `${args} ${server.target().sshArgs}`, ...fields };
  return text(open(target, services).probe(sh`printf in`));
}

describe('a user certificate', () => {
  test('beside the key is used without being asked for, unless ssh2 is', async () => {
    const privateKeyFile = certified('-n', me);
    expect(await logIn({ privateKeyFile })).toBe('in');
    expect(sshd.log()).toMatch(/Accepted publickey .* ED25519-CERT/);
    await expect(logIn({ privateKeyFile, client: 'ssh2' })).rejects.toThrow(
      /key-cert.pub is a certificate, which only OpenSSH can use: set ansible_connection: openssh/,
    );
  });

  test('in CertificateFile is used, also for a jump host', async () => {
    const key = certified('-n', me);
    execFileSync('mv', [`${key}-cert.pub`, `${key}.crt`]);
    expect(await logIn({ privateKeyFile: key }, `-o CertificateFile=${key}.crt`)).toBe('in');
    const config = write(
      `UserKnownHostsFile ${sshd.knownHostsFile}\nHost gate\nHostName 127.0.1.2\nPort ${sshd.port}\nIdentityFile ${key}\nCertificateFile ${key}.crt\n`,
    );
    expect(await logIn({ sshArgs: `-F ${config} -J gate` })).toBe('in');
  });

  test.each([
    [['-n', me, '-V', '20200101:20200102'], 'expired at 2020-01-02'],
    [['-n', me, '-V', '+1d:+2d'], 'is not valid until'],
    [['-n', 'ann,bob'], `is for ann, bob, and not for ${me}`],
  ])('made with %j is named as the cause', async (args, cause) => {
    const privateKeyFile = certified(...args);
    await expect(logIn({ privateKeyFile })).rejects.toThrow(`The certificate ${privateKeyFile}-cert.pub ${cause}`);
  });

  test('in the agent is suggested, and then works', async () => {
    const socket = join(scratch(), 'agent');
    const agent = spawnTethered(['ssh-agent', '-D', '-a', socket]);
    onTestFinished(() => void agent.stdin?.end());
    await eventually(() => expect(existsSync(socket)).toBe(true));
    execFileSync('ssh-add', ['-q', certified('-n', me)], { env: { ...process.env, SSH_AUTH_SOCK: socket } });
    const privateKeyFile = join(scratch(), 'absent');
    const args = `-o IdentityAgent=${socket}`;
    await expect(logIn({ privateKeyFile }, args)).rejects.toThrow('the agent holds a certificate');
    expect(await logIn({ privateKeyFile, client: 'openssh' }, args)).toBe('in');
  });
});

test('a host certificate is checked against its authority', async () => {
  const key = certified('-h', '-n', '127.0.1.1');
  const server = await startSshd({
    hosts: 2,
    hostKeyTypes: [],
    config: [`HostKey ${key}`, `HostCertificate ${key}-cert.pub`],
  });
  onTestFinished(server.stop);
  writeFileSync(server.knownHostsFile, `@cert-authority * ${readFileSync(`${authority}.pub`)}`);
  expect(await logIn({}, '', {}, server)).toBe('in');
  await expect(logIn({ address: '127.0.1.2' }, '', {}, server)).rejects.toThrow(/not known.*not a listed principal/);
});

test('RevokedHostKeys is held', async () => {
  const args = `-o RevokedHostKeys=${join(sshd.folder, 'host_ed25519.pub')}`;
  await expect(logIn({}, args)).rejects.toThrow(/is revoked in .*host_ed25519.pub/);
});

/** OpenSSH's own software token, from Debian's openssh-tests. */
const TOKEN = '/usr/lib/openssh/regress/misc/sk-dummy/sk-dummy.so';

test.skipIf(!existsSync(TOKEN))('a FIDO key logs in', async () => {
  const key = join(scratch(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519-sk', '-w', TOKEN, '-N', '', '-f', key], { stdio: 'ignore' });
  appendFileSync(`${sshd.privateKeyFile}.pub`, readFileSync(`${key}.pub`));
  expect(await logIn({ privateKeyFile: key }, `-o SecurityKeyProvider=${TOKEN}`)).toBe('in');
});

test.skipIf(!hasKerberos)('a Kerberos ticket logs in, and a missing one is named', async () => {
  const realm = await startRealm(scratch(), '127.0.1.1');
  onTestFinished(realm.stop);
  for (const [name, value] of Object.entries(realm.env)) vi.stubEnv(name, value);
  const config = ['GSSAPIAuthentication yes', 'GSSAPIStrictAcceptorCheck no', 'PubkeyAuthentication no'];
  const server = await startSshd({ hosts: 1, config });
  onTestFinished(server.stop);
  await expect(logIn({}, '-K', {}, server)).rejects.toThrow(/takes Kerberos tickets.*ansible_connection: openssh/);
  await expect(logIn({ client: 'openssh' }, '-K', {}, server)).rejects.toThrow('No Kerberos credentials');
  realm.getTicket();
  expect(await logIn({ client: 'openssh' }, '-K', {}, server)).toBe('in');
});

test('settings for interactive use neither run nor get in the way', async () => {
  const ran = join(scratch(), 'ran');
  const config = write(
    [
      'RequestTTY force\nRemoteCommand tmux attach\nForkAfterAuthentication yes\nLogLevel QUIET',
      `ControlMaster auto\nControlPersist 1h\nControlPath ${ran}`,
      `PermitLocalCommand yes\nLocalCommand touch ${ran}`,
      `ExitOnForwardFailure yes\nLocalForward 127.0.1.1:${sshd.port} 127.0.1.1:1`,
    ].join('\n'),
  );
  expect(await logIn({ client: 'openssh', sshArgs: `${sshd.target().sshArgs} -F ${config} -qtt -M` })).toBe('in');
  expect(existsSync(ran)).toBe(false);
});

test('a setting that ssh refuses, and a missing ssh, are named', async () => {
  await expect(logIn({ client: 'openssh' }, '-o Colour=red')).rejects.toThrow(/Bad configuration option: colour/);
  vi.stubEnv('PATH', scratch());
  await expect(logIn({ client: 'openssh' })).rejects.toThrow('there is no ssh on the PATH');
});

describe('the program', () => {
  const site = (command: string, vars: object): string =>
    workspace({
      'inventory.yaml': JSON.stringify({ all: { hosts: { h1: { ...sshd.hostVars(), ...vars } } } }),
      'play.yaml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: [{ shell: command }] }]),
    });

  test('takes ansible_connection: ssh to mean ssh2', async () => {
    const cwd = site('true', { ansible_connection: 'ssh' });
    expect(await tsplay(['run', 'play.yaml'], { cwd, env: { PATH: scratch() } })).toMatchObject({ code: 0 });
  });

  test('leaves no ssh, socket or script behind when it is killed', async () => {
    const [TMPDIR, file] = [scratch(), join(scratch(), 'pid')];
    const cwd = site(`echo $$ >${file}; sleep 100; : ${TMPDIR}`, {});
    const { child } = startTsplay(['run', 'play.yaml', '-c', 'openssh'], { cwd, env: { TMPDIR } });
    await pidsIn(file);
    expect(commandLines()).toContain(`-S\0${TMPDIR}`);
    child.kill('SIGKILL');
    await eventually(() => expect([commandLines().includes(TMPDIR), readdirSync(TMPDIR)]).toEqual([false, []]));
  });
});
