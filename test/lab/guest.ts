import { readFileSync } from 'node:fs';
import { Client } from 'ssh2';
import { type Outcome, outputOf, waitFor } from './process.js';
import type { Machine } from './qemu.js';

export const GUEST_NAMES = ['node1', 'node2', 'node3', 'node4'] as const;
export type GuestName = (typeof GUEST_NAMES)[number];

export const numberOf = (name: GuestName): number => GUEST_NAMES.indexOf(name) + 1;
export const addressOf = (name: GuestName): string => `10.77.0.${10 + numberOf(name)}`;

/** A running guest. Commands go over an SSH connection of the lab's own, so they check tsplay from outside. */
export class Guest {
  /** Its address among the other guests. */
  readonly address: string;
  private client?: Promise<Client>;

  constructor(
    readonly name: GuestName,
    readonly machine: Machine,
    /** Ports on 127.0.0.1 that lead to its sshd and its API server. */
    readonly ports: { ssh: number; api: number },
    private readonly keyFile: string,
  ) {
    this.address = addressOf(name);
  }

  /** Runs a shell script as root, whatever its exit code. */
  async attempt(script: string, input: string | Buffer = ''): Promise<Outcome> {
    const client = await this.connect();
    return new Promise((resolve, reject) => {
      client.exec(script, (error, channel) => {
        if (error) return reject(error);
        const stdout: Buffer[] = [];
        const stderr: Buffer[] = [];
        channel.on('data', (data: Buffer) => stdout.push(data)).stderr.on('data', (data: Buffer) => stderr.push(data));
        channel.on('close', (code?: number) => {
          resolve({ code: code ?? 255, stdout: `${Buffer.concat(stdout)}`, stderr: `${Buffer.concat(stderr)}` });
        });
        channel.end(input);
      });
    });
  }

  /** Runs a shell script as root under `set -e`, and returns its trimmed output or throws. */
  async sh(script: string, input?: string | Buffer): Promise<string> {
    return outputOf(`${this.name}: ${script}`, await this.attempt(`set -e\n${script}`, input));
  }

  async write(path: string, content: string | Buffer, mode = '644'): Promise<void> {
    await this.sh(`install -D -m ${mode} /dev/stdin '${path}'`, content);
  }

  async exists(path: string): Promise<boolean> {
    return (await this.sh(`if [ -e '${path}' ]; then echo yes; fi`)) === 'yes';
  }

  /** An id that changes each time the unit starts. */
  invocation(unit: string): Promise<string> {
    return this.sh(`systemctl show --property InvocationID --value ${unit}`);
  }

  /** Freezes it, which frees its share of the processors. */
  async pause(): Promise<void> {
    await this.machine.command('stop');
  }

  /** Lets it run, waits for SSH, and sets its clock, which stood still. */
  async resume(): Promise<void> {
    await this.machine.command('cont');
    await waitFor(`SSH on ${this.name}`, () => this.connect(), { every: 0.2 });
    await this.sh('read now; date -s "@$now"', `${Date.now() / 1000}\n`);
  }

  /** Starts it again from its disk, as after a power cut that lost no writes. */
  async reboot(): Promise<void> {
    await this.sh('sync');
    await this.disconnect();
    await this.machine.command('system_reset');
    await this.resume();
  }

  /** Pulls its plug for good. */
  async powerOff(): Promise<void> {
    await this.machine.stop();
    await this.disconnect();
  }

  async disconnect(): Promise<void> {
    const client = await this.client?.catch(() => undefined);
    this.client = undefined;
    client?.destroy();
  }

  private connect(): Promise<Client> {
    if (this.client) return this.client;
    const connecting = new Promise<Client>((resolve, reject) => {
      const client = new Client();
      const lost = (error?: Error): void => {
        if (this.client === connecting) this.client = undefined;
        reject(error ?? new Error(`${this.name} closed the connection`));
      };
      client.on('ready', () => resolve(client.setNoDelay(true)));
      client.on('error', lost).on('close', lost);
      client.connect({
        host: '127.0.0.1',
        port: this.ports.ssh,
        username: 'root',
        privateKey: readFileSync(this.keyFile),
        readyTimeout: 30_000,
      });
    });
    this.client = connecting;
    return connecting;
  }
}
