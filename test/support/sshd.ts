import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import type { Target } from '../../src/transport/connection.js';

export interface SshdOptions {
  /** Hosts 1 to `hosts` exist. Default 12. */
  readonly hosts?: number;
  /** sshd_config lines, which win over the defaults. */
  readonly config?: readonly string[];
  /** Types of host key. Default ed25519. */
  readonly hostKeyTypes?: readonly string[];
  /** Shell text run as root in a private mount namespace, which the server then lives in. */
  readonly mounts?: string;
}

export interface Sshd {
  readonly port: number;
  readonly user: string;
  readonly folder: string;
  readonly privateKeyFile: string;
  readonly knownHostsFile: string;
  /** Host n is 127.0.1.n, and goes on into 127.0.2.x after 250. */
  target(n?: number): Target;
  hostVars(n?: number): Record<string, string | number>;
  log(): string;
  stop(): Promise<void>;
}

export const isRoot = process.getuid?.() === 0;

/** sshd takes at most 16 listening addresses, and listening on all would reach beyond loopback. */
const ADDRESSES_PER_SERVER = 16;

export function hostAddress(n: number): string {
  return `127.0.${1 + Math.floor((n - 1) / 250)}.${1 + ((n - 1) % 250)}`;
}

/** Writes a key pair and returns the public key as `type base64`. */
export function makeKey(file: string, type = 'ed25519', passphrase = ''): string {
  const bits = type === 'rsa' ? ['-b', '2048'] : [];
  execFileSync('ssh-keygen', ['-q', '-t', type, ...bits, '-a', '1', '-N', passphrase, '-C', '', '-f', file]);
  return readFileSync(`${file}.pub`, 'utf8').trim();
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.1.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a real OpenSSH server on loopback, which lets the current user in with a fresh key. */
export async function startSshd(options: SshdOptions = {}): Promise<Sshd> {
  const folder = mkdtempSync(join(tmpdir(), 'tsplay-sshd-'));
  chmodSync(folder, 0o755);
  const user = userInfo().username;
  const privateKeyFile = join(folder, 'id');
  const knownHostsFile = join(folder, 'known_hosts');
  makeKey(privateKeyFile);
  const keyTypes = options.hostKeyTypes ?? ['ed25519'];
  const hostKeys = keyTypes.map((type) => makeKey(join(folder, `host_${type}`), type));
  const home = join(folder, 'home');
  mkdirSync(home);
  // As root, sshd insists on this empty folder, which its service would otherwise make.
  if (isRoot) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });

  const port = await freePort();
  writeFileSync(knownHostsFile, hostKeys.map((key) => `[127.0.*]:${port},[::1]:${port} ${key}\n`).join(''));
  const configFile = join(folder, 'sshd_config');
  const config = [
    ...keyTypes.map((type) => `HostKey ${join(folder, `host_${type}`)}`),
    `Port ${port}`,
    // Unlike the others, this setting takes its last value.
    'MaxStartups 200',
    ...(options.config ?? []),
    `AuthorizedKeysFile ${privateKeyFile}.pub`,
    // Keeps the developer's shell profile out of the tests, and the tests out of their home folder.
    `SetEnv HOME=${home}`,
    'PidFile none',
    'StrictModes no',
    'UsePAM no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'Subsystem sftp internal-sftp',
  ];
  writeFileSync(configFile, `${config.join('\n')}\n`);

  let log = '';
  const servers: ChildProcess[] = [];
  async function stop(): Promise<void> {
    const running = servers.filter((server) => server.exitCode === null && server.signalCode === null);
    for (const server of running) server.stdin?.end();
    await Promise.all(running.map((server) => once(server, 'exit')));
    rmSync(folder, { recursive: true, force: true });
  }

  const addresses = Array.from({ length: options.hosts ?? 12 }, (_, index) => hostAddress(index + 1));
  try {
    for (let first = 0; first < addresses.length; first += ADDRESSES_PER_SERVER) {
      const own = addresses.slice(first, first + ADDRESSES_PER_SERVER);
      const listen = own.flatMap((address) => ['-o', `ListenAddress=${address}`]);
      const server = spawnTethered(['/usr/sbin/sshd', '-D', '-e', '-f', configFile, ...listen], options.mounts);
      servers.push(server);
      server.stderr?.on('data', (data: Buffer) => {
        log = (log + data.toString()).slice(-100_000);
      });
      await untilPrinted(server, `Server listening on ${own[0]} `);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  const sshArgs = `-F /dev/null -o UserKnownHostsFile=${knownHostsFile} -o IdentityAgent=none`;
  return {
    port,
    user,
    folder,
    privateKeyFile,
    knownHostsFile,
    target: (n = 1) => ({ kind: 'ssh', address: hostAddress(n), port, user, privateKeyFile, sshArgs }),
    hostVars: (n = 1) => ({
      ansible_host: hostAddress(n),
      ansible_port: port,
      ansible_user: user,
      ansible_ssh_private_key_file: privateKeyFile,
      ansible_ssh_common_args: sshArgs,
    }),
    log: () => log,
    stop,
  };
}

/** Starts a server that ends when its standard input does, so that it cannot outlive a killed test. */
export function spawnTethered(command: readonly string[], mounts?: string): ChildProcess {
  const script = `set -e\n${mounts ?? ''}\nexec 3<&0; { read -r _ <&3 || kill $$; } >/dev/null 2>&1 & exec "$@" 3<&-`;
  const args = ['-c', script, 'sh', ...command];
  if (mounts === undefined) return spawn('/bin/sh', args);
  return spawn('unshare', ['--mount', '--propagation', 'private', '/bin/sh', ...args]);
}

export function untilPrinted(server: ChildProcess, text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let printed = '';
    const read = (data: Buffer): void => {
      printed += data.toString();
      if (!printed.includes(text)) return;
      server.stderr?.off('data', read).resume();
      resolve();
    };
    server.stderr?.on('data', read);
    server.once('error', reject);
    server.once('exit', () => reject(new Error(`the server did not start: ${printed}`)));
  });
}
