import { connect, type Socket } from 'node:net';
import { atMost } from '../deferred.js';
import { type Channel, type Link, loginCommand, openPatiently } from '../link.js';
import { MuxChannel, PACKET_SIZE, WINDOW } from './channel.js';
import type { Master } from './master.js';
import { type Field, type Fields, MESSAGE, PROXY_GRANTED, PROXY_REQUEST, packet, splitFrames } from './packets.js';
import type { Plan } from './plan.js';

/** How long ssh has to say why it closed its control socket. */
const LAST_WORDS_MS = 1000;

/**
 * A login that ssh has made, used through its control socket in proxy mode. That costs no process for each shell,
 * and it tells a refused session, an exit and a lost connection apart, which the exit status of ssh does not.
 */
export class MuxLink implements Link {
  lost: string | undefined;
  readonly user: string;
  private readonly socket: Socket;
  private readonly channels = new Map<number, MuxChannel>();
  private nextId = 0;
  private frames = 0;

  constructor(
    readonly master: Master,
    readonly plan: Plan,
    private readonly hangUp: () => void,
  ) {
    this.user = plan.user;
    let failure: string | undefined;
    this.socket = connect(master.socket);
    this.socket.on(
      'data',
      splitFrames((fields) => this.receive(fields)),
    );
    this.socket.on('error', (error) => {
      failure = error.message;
    });
    this.socket.once('close', async () => {
      if (this.lost !== undefined) return;
      await atMost(LAST_WORDS_MS, master.ended);
      this.end(master.log.loss() ?? failure ?? 'ssh has ended');
    });
    this.socket.write(PROXY_REQUEST);
  }

  open(command: string): Promise<Channel | undefined> {
    return openPatiently(this, this.plan.place, async () => {
      const channel = await this.request('session');
      if (typeof channel === 'string') return 'full';
      if (await channel.exec(loginCommand(command), this.plan.forwardAgent)) return channel;
      void channel.close();
      return 'refused';
    });
  }

  /** Why this host, as a jump host, cannot reach that port. Undefined if it can, or if it is gone itself. */
  async cannotReach(host: string, port: number): Promise<string | undefined> {
    const channel = await this.request('direct-tcpip', host, port, '127.0.0.1', 0);
    if (typeof channel === 'string') return this.lost === undefined ? channel : undefined;
    void channel.close();
    return undefined;
  }

  close(): void {
    this.end('it was closed');
  }

  /** An open channel, or the reason for which there is none. */
  private async request(kind: string, ...details: Field[]): Promise<MuxChannel | string> {
    if (this.lost !== undefined) return this.lost;
    const id = this.nextId++;
    const channel = new MuxChannel((bytes) => this.socket.write(bytes));
    this.channels.set(id, channel);
    this.socket.write(packet(MESSAGE.open, kind, id, WINDOW, PACKET_SIZE, ...details));
    return (await channel.opening.promise) ?? channel;
  }

  private receive(fields: Fields): void {
    try {
      if (++this.frames > 2) this.dispatch(fields);
      else if (this.frames === 2 && fields.number() !== PROXY_GRANTED) this.end('ssh is older than OpenSSH 7.4');
    } catch (error) {
      this.end(`its answer cannot be read (${(error as Error).message})`);
    }
  }

  private dispatch(fields: Fields): void {
    fields.byte();
    const type = fields.byte();
    const id = fields.number();
    this.channels.get(id)?.receive(type, fields);
    if (type === MESSAGE.close || type === MESSAGE.notOpened) this.channels.delete(id);
  }

  private end(why: string): void {
    if (this.lost !== undefined) return;
    this.lost = `lost the connection to ${this.plan.place}: ${why}`;
    for (const channel of this.channels.values()) channel.end();
    this.channels.clear();
    this.socket.destroy();
    this.hangUp();
  }
}
