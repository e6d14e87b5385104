import type { Client, ClientChannel, ExecOptions } from 'ssh2';
import { deferred } from '../deferred.js';
import { type Channel, type Link, loginCommand, type Opening, openPatiently } from '../link.js';
import { Dropped } from './door.js';
import { tunnelWire, type Wire } from './routes.js';
import type { Settings } from './settings.js';

/** An authenticated SSH connection. */
export class SshLink implements Link {
  lost: string | undefined;
  readonly user: string;
  private readonly place: string;
  private forwardAgent: boolean;
  private readonly onLoss = new Set<() => void>();

  constructor(
    private readonly client: Client,
    settings: Settings,
    private readonly hangUp: () => void,
  ) {
    this.user = settings.user;
    this.place = settings.place;
    this.forwardAgent = settings.forwardAgent;
    client.on('error', (error) => this.end(error.message));
    client.on('end', () => this.end('the host closed it'));
    client.on('close', () => this.end('the host closed it'));
  }

  open(command: string): Promise<Channel | undefined> {
    return openPatiently(this, this.place, () => this.exec(command));
  }

  private exec(command: string): Promise<Opening> {
    return new Promise((resolve) => {
      const fail = (): void => resolve('refused');
      if (this.lost !== undefined) return fail();
      this.onLoss.add(fail);
      const options = { agentForward: this.forwardAgent } as ExecOptions;
      this.client.exec(loginCommand(command), options, (error, stream) => {
        this.onLoss.delete(fail);
        if (!error) resolve(this.channel(stream));
        else if (this.forwardAgent && /agent forwarding/.test(error.message)) {
          // Like OpenSSH, go on without it.
          this.forwardAgent = false;
          resolve(this.exec(command));
        } else resolve('reason' in error ? 'full' : 'refused');
      });
    });
  }

  /** A stream to a port that this host can reach, for using it as a jump host. */
  forward(host: string, port: number): Promise<Wire> {
    return new Promise((resolve, reject) => {
      if (this.lost !== undefined) return reject(new Dropped(this.lost));
      this.client.forwardOut('127.0.0.1', 0, host, port, (error, stream) => {
        if (error && this.lost !== undefined) reject(new Dropped(this.lost));
        else if (error)
          reject(new Error(`the jump host ${this.place} says: ${error.message.replace(/.*failure: /, '')}`));
        else resolve(tunnelWire(stream));
      });
    });
  }

  close(): void {
    this.client.end();
    this.end('it was closed');
  }

  private channel(stream: ClientChannel): Channel {
    const exited = deferred();
    const closed = deferred();
    const end = (): void => {
      this.onLoss.delete(end);
      exited.resolve();
      closed.resolve();
    };
    this.onLoss.add(end);
    stream.once('exit', () => exited.resolve());
    stream.once('close', end);
    function close(): Promise<void> {
      stream.close();
      return closed.promise;
    }
    return { stdin: stream, stdout: stream, stderr: stream.stderr, exited: exited.promise, close };
  }

  private end(why: string): void {
    if (this.lost !== undefined) return;
    this.lost = `lost the connection to ${this.place}: ${why}`;
    for (const tell of this.onLoss) tell();
    this.hangUp();
  }
}
