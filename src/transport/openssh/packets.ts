/** The messages of SSH's connection protocol (RFC 4254), framed as PROTOCOL.mux in OpenSSH's source says. */
export const MESSAGE = {
  open: 90,
  opened: 91,
  notOpened: 92,
  window: 93,
  data: 94,
  extendedData: 95,
  eof: 96,
  close: 97,
  request: 98,
  success: 99,
  failure: 100,
} as const;

/** A number is a uint32 and a boolean is one byte. Text and bytes go behind their length. */
export type Field = number | boolean | string | Buffer;

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function encode(field: Field): Buffer[] {
  if (typeof field === 'number') return [uint32(field)];
  if (typeof field === 'boolean') return [Buffer.of(Number(field))];
  const bytes = typeof field === 'string' ? Buffer.from(field) : field;
  return [uint32(bytes.length), bytes];
}

function frame(parts: readonly Buffer[]): Buffer {
  return Buffer.concat([uint32(parts.reduce((sum, part) => sum + part.length, 0)), ...parts]);
}

export function packet(type: number, ...fields: Field[]): Buffer {
  return frame([Buffer.of(0, type), ...fields.flatMap(encode)]);
}

/** The greeting of version 4 of the control socket's protocol, and the request to go on in `packet`s. */
export const PROXY_REQUEST: Buffer = Buffer.concat([frame([1, 4].map(uint32)), frame([0x1000000f, 0].map(uint32))]);
export const PROXY_GRANTED = 0x8000000f;

/** Reads the fields of one frame in order. */
export class Fields {
  private at = 0;

  constructor(private readonly frame: Buffer) {}

  byte(): number {
    return this.frame.readUInt8(this.at++);
  }

  number(): number {
    this.at += 4;
    return this.frame.readUInt32BE(this.at - 4);
  }

  bytes(): Buffer {
    const size = this.number();
    this.at += size;
    return this.frame.subarray(this.at - size, this.at);
  }
}

/** Splits a stream into frames, wherever its chunks happen to end. Returns the function to feed. */
export function splitFrames(onFrame: (fields: Fields) => void): (chunk: Buffer) => void {
  let held: Buffer = Buffer.alloc(0);
  return (chunk) => {
    held = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    while (held.length >= 4 && held.length >= 4 + held.readUInt32BE()) {
      const end = 4 + held.readUInt32BE();
      const body = held.subarray(4, end);
      held = held.subarray(end);
      onFrame(new Fields(body));
    }
  };
}
