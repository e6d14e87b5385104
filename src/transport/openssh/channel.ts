import { Readable, Writable } from 'node:stream';
import { type Deferred, deferred } from '../deferred.js';
import type { Channel } from '../link.js';
import { type Field, type Fields, MESSAGE, packet } from './packets.js';

/** How much the host may send before it hears that we have read some, and in one packet. These are ssh's own sizes. */
export const WINDOW: number = 2 * 1024 * 1024;
export const PACKET_SIZE: number = 32 * 1024;

/** One SSH channel, with its flow control in both directions. */
export class MuxChannel implements Channel {
  readonly stdin = new Writable({
    write: (chunk: Buffer, _encoding, done): void => {
      this.unsent = { chunk, done };
      this.flush();
    },
    final: (done): void => {
      this.send(MESSAGE.eof);
      done();
    },
  });
  readonly stdout = this.output();
  readonly stderr = this.output();
  /** Gives undefined once the channel is open, or the host's reason for refusing it. */
  readonly opening = deferred<string | undefined>();
  private readonly exit = deferred();
  readonly exited: Promise<void> = this.exit.promise;
  private readonly closed = deferred();
  private peer = 0;
  private room = 0;
  private packetSize = PACKET_SIZE;
  private unsent: { chunk: Buffer; done(): void } | undefined;
  private uncredited = 0;
  private readonly full = new Set<Readable>();
  private reply: Deferred<boolean> | undefined;
  private closing = false;
  private drained = false;

  constructor(private readonly write: (bytes: Buffer) => void) {}

  /** Says whether the host has started the command. */
  exec(command: string, forwardAgent: boolean): Promise<boolean> {
    if (this.closing) return Promise.resolve(false);
    if (forwardAgent) this.send(MESSAGE.request, 'auth-agent-req@openssh.com', false);
    this.send(MESSAGE.request, 'exec', true, command);
    this.reply = deferred<boolean>();
    return this.reply.promise;
  }

  close(): Promise<void> {
    this.send(MESSAGE.close);
    this.closing = true;
    this.flush();
    return this.closed.promise;
  }

  receive(type: number, fields: Fields): void {
    switch (type) {
      case MESSAGE.opened:
        this.peer = fields.number();
        this.room = fields.number();
        this.packetSize = Math.min(PACKET_SIZE, fields.number());
        this.opening.resolve(undefined);
        break;
      case MESSAGE.notOpened:
        fields.number();
        this.opening.resolve(fields.bytes().toString());
        break;
      case MESSAGE.window:
        this.room += fields.number();
        this.flush();
        break;
      case MESSAGE.data:
        this.deliver(this.stdout, fields.bytes());
        break;
      case MESSAGE.extendedData:
        fields.number();
        this.deliver(this.stderr, fields.bytes());
        break;
      case MESSAGE.eof:
        this.endOutputs();
        break;
      case MESSAGE.close:
        this.send(MESSAGE.close);
        this.end();
        break;
      case MESSAGE.request:
        if (/^exit-(status|signal)$/.test(fields.bytes().toString())) this.exit.resolve();
        // A server with ClientAliveInterval asks something unknown, and hangs up unless it hears an answer.
        if (fields.byte()) this.send(MESSAGE.failure);
        break;
      default:
        this.reply?.resolve(type === MESSAGE.success);
    }
  }

  /** The channel or its link has gone. */
  end(): void {
    this.closing = true;
    this.flush();
    this.endOutputs();
    this.opening.resolve('the connection has ended');
    this.reply?.resolve(false);
    this.exit.resolve();
    this.closed.resolve();
  }

  private send(type: number, ...fields: Field[]): void {
    if (!this.closing) this.write(packet(type, this.peer, ...fields));
  }

  private flush(): void {
    const { unsent } = this;
    if (!unsent) return;
    while (!this.closing && unsent.chunk.length > 0) {
      const size = Math.min(unsent.chunk.length, this.room, this.packetSize);
      if (size === 0) return;
      this.send(MESSAGE.data, unsent.chunk.subarray(0, size));
      unsent.chunk = unsent.chunk.subarray(size);
      this.room -= size;
    }
    this.unsent = undefined;
    unsent.done();
  }

  private output(): Readable {
    const stream: Readable = new Readable({
      read: (): void => {
        this.full.delete(stream);
        this.credit();
      },
    });
    return stream;
  }

  private deliver(stream: Readable, data: Buffer): void {
    if (this.drained) return;
    this.uncredited += data.length;
    if (!stream.push(data)) this.full.add(stream);
    this.credit();
  }

  private credit(): void {
    if (this.full.size > 0 || this.uncredited < WINDOW / 4) return;
    this.send(MESSAGE.window, this.uncredited);
    this.uncredited = 0;
  }

  private endOutputs(): void {
    if (this.drained) return;
    this.drained = true;
    this.stdout.push(null);
    this.stderr.push(null);
  }
}
