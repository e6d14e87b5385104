import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, onTestFinished, vi } from 'vitest';
import { connect } from '../../src/transport/connect.js';
import type { Connection, Output, Target } from '../../src/transport/connection.js';
import type { Services } from '../../src/transport/link.js';
import { freePort, isRoot, makeKey, spawnTethered, untilPrinted } from '../support/sshd.js';

vi.setConfig({ testTimeout: 60_000, hookTimeout: 60_000 });

export const PASSWORD = `it's a "pass" $word`;

/** Accounts that exist only in a server's private mount namespace need root, and a kernel that allows one. */
export const canMount = isRoot && succeeds('unshare', '--mount', 'true');

export function has(program: string): boolean {
  return succeeds('/bin/sh', '-c', `PATH=$PATH:/usr/sbin command -v ${program}`);
}

function succeeds(program: string, ...args: string[]): boolean {
  try {
    execFileSync(program, args, { stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

const root = mkdtempSync(join(tmpdir(), 'tsplay-transport-'));
chmodSync(root, 0o755);
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** An empty folder that every account may write to. */
export function scratch(): string {
  const folder = mkdtempSync(join(root, 'folder-'));
  chmodSync(folder, 0o777);
  return folder;
}

export function write(text: string, name = 'file'): string {
  const file = join(scratch(), name);
  writeFileSync(file, text);
  return file;
}

/** The client that `open` uses where the target names none. */
export const client: { name: Target['client'] } = { name: undefined };

/** A connection that is closed when the test ends. */
export function open(target: Target, services: Partial<Services> = {}): Connection {
  const connection = connect({ client: client.name, ...target }, { warn() {}, ...services });
  onTestFinished(() => connection.close());
  return connection;
}

export function plain({ rc, stdout, stderr }: Output): [number, string, string] {
  return [rc, stdout.toString(), stderr.toString()];
}

export async function text(output: Promise<Output>): Promise<string> {
  return (await output).stdout.toString();
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 30_000, interval: 20 });
}

/** Waits for a script to write a line of process ids to `file`. */
export function pidsIn(file: string): Promise<number[]> {
  return eventually(() => {
    const line = readFileSync(file, 'utf8');
    if (!line.endsWith('\n')) throw new Error(`${file} is not written yet`);
    return line.trim().split(' ').map(Number);
  });
}

export function isAlive(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function commandLines(): string {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      } catch {
        return '';
      }
    })
    .join('\n');
}

/**
 * Mounts that give a server accounts of its own: `free` may sudo, `careful` may with PASSWORD, `barred` may not,
 * `noisy` has a talkative profile, `cshell` logs in to tcsh and `shut` has no shell. `seated` and `strict` are like
 * `free` and `careful` under requiretty. Returns their home folder too.
 */
export function privateAccounts(): { mounts: string; home: string } {
  const folder = scratch();
  chmodSync(folder, 0o755);
  const home = join(folder, 'home');
  mkdirSync(home);
  const noisy = join(folder, 'noisy');
  writeFileSync(noisy, `#!/bin/sh\nprintf 'Welcome\\036\\0'; echo warning >&2; exec /bin/bash "$@"\n`, { mode: 0o755 });
  const shells = {
    free: '/bin/sh',
    careful: '/bin/sh',
    barred: '/bin/sh',
    seated: '/bin/sh',
    strict: '/bin/sh',
    noisy,
    cshell: '/usr/bin/tcsh',
    shut: '/usr/sbin/nologin',
  };
  const hash = execFileSync('openssl', ['passwd', '-6', '-stdin'], { input: PASSWORD, encoding: 'utf8' }).trim();
  const accounts = Object.entries(shells);
  const files = {
    passwd: [
      `root:x:0:0::${home}:/bin/sh`,
      'sshd:x:61000:65534::/run/sshd:/usr/sbin/nologin',
      ...accounts.map(([name, shell], index) => `${name}:x:${61001 + index}:65534::${home}:${shell}`),
    ],
    shadow: ['root:*:20000::::::', ...accounts.map(([name]) => `${name}:${hash}:20000::::::`)],
    sudoers: [
      'Defaults !fqdn, !syslog, timestamp_timeout=0',
      'Defaults:seated,strict requiretty',
      'Defaults:strict use_pty',
      'root,free,seated ALL=(ALL) NOPASSWD: ALL',
      'careful,strict ALL=(ALL) ALL',
    ],
  };
  const mounts = ['mount -t tmpfs -o mode=755 tmpfs /run', 'mkdir /run/sshd'];
  for (const [name, lines] of Object.entries(files)) {
    writeFileSync(join(folder, name), `${lines.join('\n')}\n`, { mode: name === 'passwd' ? 0o644 : 0o440 });
    if (existsSync(`/etc/${name}`)) mounts.push(`mount --bind ${join(folder, name)} /etc/${name}`);
  }
  // The usual PAM stack waits two seconds after each wrong password.
  mkdirSync(join(folder, 'pam'));
  const stack = 'auth required pam_unix.so nodelay\naccount required pam_unix.so\nsession required pam_permit.so\n';
  writeFileSync(join(folder, 'pam', 'other'), stack);
  mounts.push(`mount --bind ${join(folder, 'pam')} /etc/pam.d`);
  return { mounts: mounts.join('\n'), home };
}

export interface Server {
  readonly target: Target;
  stop(): Promise<void>;
}

/** A host with dropbear, and nothing in /usr/bin but busybox. */
export async function startBusyboxHost(): Promise<Server> {
  const { mounts, home } = privateAccounts();
  const folder = scratch();
  const privateKeyFile = join(folder, 'id');
  mkdirSync(join(home, '.ssh'), { mode: 0o700 });
  writeFileSync(join(home, '.ssh', 'authorized_keys'), `${makeKey(privateKeyFile)}\n`);
  const hostKey = join(folder, 'host');
  const shown = execFileSync('dropbearkey', ['-t', 'ed25519', '-f', hostKey], { encoding: 'utf8', stdio: 'pipe' });
  const knownHosts = write(`* ${/^ssh-ed25519 \S+/m.exec(shown)?.[0]}\n`);
  const bin = join(folder, 'bin');
  const applets = [
    `mkdir -m 755 ${bin}`,
    `cp "$(command -v busybox)" ${bin}/busybox`,
    `${bin}/busybox --install ${bin}`,
    `mount --bind ${bin} /usr/bin`,
  ];
  const port = await freePort();
  const command = ['/usr/sbin/dropbear', '-F', '-E', '-s', '-r', hostKey, '-p', `127.0.1.1:${port}`];
  const server = spawnTethered(command, [mounts, ...applets].join('\n'));
  await untilPrinted(server, 'Not backgrounding');
  const sshArgs = `-F none -o UserKnownHostsFile=${knownHosts} -o IdentityAgent=none -o ConnectionAttempts=5`;
  return {
    target: { kind: 'ssh', address: '127.0.1.1', port, user: 'root', privateKeyFile, sshArgs },
    async stop() {
      server.stdin?.end();
      await once(server, 'exit');
    },
  };
}
