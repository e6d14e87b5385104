import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import type { ClientChannel } from 'ssh2';
import type { Route, Settings } from './settings.js';

/** A byte stream to a host's SSH port. */
export interface Wire {
  readonly stream: Duplex;
  /** Settles when bytes can flow. */
  readonly connected: Promise<void>;
  /** What a proxy command said, to explain a failure. */
  complaint?(): string;
  hangUp(): void;
}

export function directWire({ host, port }: Settings, { family, localAddress }: Route & { kind: 'direct' }): Wire {
  const socket = connect({ host, port, family, localAddress, noDelay: true });
  gatherWrites(socket);
  const connected = new Promise<void>((resolve, reject) => socket.once('connect', resolve).on('error', reject));
  function hangUp(): void {
    // Lets a goodbye out, without waiting for a peer that may be gone.
    socket.uncork();
    socket.destroy();
  }
  return { stream: socket, connected, hangUp };
}

export function commandWire(command: string): Wire {
  // Its own session keeps Ctrl-C from cutting the connection under tasks that are allowed to finish.
  const child = spawn('/bin/sh', ['-c', command], { detached: true });
  let said = '';
  child.stderr?.on('data', (data: Buffer) => {
    said = (said + data.toString()).slice(-1000);
  });
  const stream = new Duplex({
    read: () => child.stdout?.resume(),
    // A failed write means that the command has ended, which `close` reports.
    write: (chunk: Buffer, _encoding, done) => child.stdin?.write(chunk, () => done()),
    writev: (chunks, done) => child.stdin?.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), () => done()),
  });
  gatherWrites(stream);
  child.stdin?.on('error', () => {});
  child.stdout?.on('data', (data: Buffer) => stream.push(data) || child.stdout.pause());
  child.once('close', () => stream.destroy());
  function hangUp(): void {
    for (const each of [stream, child.stdin, child.stdout, child.stderr]) each?.destroy();
    child.unref();
    try {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) process.kill(-child.pid);
    } catch {
      // It has just ended by itself.
    }
  }
  const connected = new Promise<void>((resolve, reject) => child.once('spawn', resolve).on('error', reject));
  return { stream, connected, complaint: () => said.trim().split('\n').slice(-2).join(' '), hangUp };
}

export function tunnelWire(stream: ClientChannel): Wire {
  // ssh2's ChaCha20 keeps one nonce buffer for all connections, and writes in the middle of a packet. If that write went
  // through at once, the jump host's cipher would overwrite the nonce.
  gatherWrites(stream);
  return { stream, connected: Promise.resolve(), hangUp: () => stream.on('error', () => {}).close() };
}

/** ssh2 writes each packet in three pieces. With TCP_NODELAY each would be a system call and a segment of its own. */
function gatherWrites(stream: Duplex): void {
  const write = stream.write.bind(stream);
  const flush = (): void => stream.uncork();
  stream.write = (chunk: Buffer): boolean => {
    if (!stream.writableCorked) {
      stream.cork();
      process.nextTick(flush);
    }
    return write(chunk);
  };
}
