import type { Duplex } from 'node:stream';

const LENGTH_BYTES = 4;
const BACKLOG_BYTES = 4 << 20;

/** A learning Ethernet switch over QEMU's socket protocol: each frame follows its length. */
export class Switch {
  private readonly ports = new Set<Duplex>();
  private readonly portOf = new Map<string, Duplex>();

  plug(port: Duplex): void {
    this.ports.add(port);
    port.on('error', () => {}).on('close', () => this.unplug(port));
    let pending: Buffer = Buffer.alloc(0);
    port.on('data', (data: Buffer) => {
      pending = pending.length ? Buffer.concat([pending, data]) : data;
      while (pending.length >= LENGTH_BYTES) {
        const end = LENGTH_BYTES + pending.readUInt32BE(0);
        if (pending.length < end) break;
        this.forward(port, pending.subarray(0, end));
        pending = pending.subarray(end);
      }
    });
  }

  private unplug(port: Duplex): void {
    this.ports.delete(port);
    for (const [address, known] of this.portOf) if (known === port) this.portOf.delete(address);
  }

  private forward(from: Duplex, packet: Buffer): void {
    const address = (offset: number): string =>
      packet.toString('hex', LENGTH_BYTES + offset, LENGTH_BYTES + offset + 6);
    this.portOf.set(address(6), from);
    const known = this.portOf.get(address(0));
    for (const port of known ? [known] : this.ports) {
      // A paused guest reads nothing: drop its frames, as a real switch would.
      if (port !== from && port.writableLength < BACKLOG_BYTES) port.write(packet);
    }
  }
}
