import { TaskFailure } from '../module.js';
import { decode, encode } from './content.js';

export interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const BOM = '\ufeff';

/** Converts between text and the bytes of an encoding, named as Python names it. */
export function codec(encoding = 'utf-8'): Codec {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  if (name === 'utf8') return { decode, encode };
  if (name === 'utf8sig') return withBom({ decode, encode });
  if (name === 'utf16le') return LITTLE_ENDIAN;
  if (name === 'utf16be') return BIG_ENDIAN;
  if (name === 'utf16') {
    return withBom({
      ...LITTLE_ENDIAN,
      decode: (bytes) => (bytes[0] === 0xfe ? BIG_ENDIAN : LITTLE_ENDIAN).decode(bytes),
    });
  }
  const table = singleByteTable(name);
  if (!table) throw new TaskFailure(`the encoding "${encoding}" is not supported: use UTF-8, UTF-16 or a one-byte one`);
  const byteOf = new Map(table.map((character, byte) => [character, byte]));
  return {
    decode: (bytes) => Array.from(bytes, (byte) => table[byte]).join(''),
    encode: (text) =>
      Buffer.from(
        Array.from(text, (character) => {
          const byte = byteOf.get(character);
          if (byte === undefined) throw new TaskFailure(`${encoding} has no character ${JSON.stringify(character)}`);
          return byte;
        }),
      ),
  };
}

function evenLength(bytes: Buffer): Buffer {
  if (bytes.length % 2) throw new TaskFailure('the file is not UTF-16: it has an odd number of bytes');
  return bytes;
}

const LITTLE_ENDIAN: Codec = {
  decode: (bytes) => evenLength(bytes).toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le'),
};

const BIG_ENDIAN: Codec = {
  decode: (bytes) => Buffer.from(evenLength(bytes)).swap16().toString('utf16le'),
  encode: (text) => Buffer.from(text, 'utf16le').swap16(),
};

function withBom(plain: Codec): Codec {
  return { decode: (bytes) => plain.decode(bytes).replace(/^\ufeff/, ''), encode: (text) => plain.encode(BOM + text) };
}

/** The character of each byte. One without a character gets a lone surrogate, and so survives an edit. */
function singleByteTable(name: string): string[] | undefined {
  const table = (character: (byte: number) => string): string[] =>
    Array.from({ length: 256 }, (_, byte) => character(byte).replace('\ufffd', String.fromCharCode(0xdc00 + byte)));
  if (name === 'latin1' || name === 'iso88591') return table((byte) => String.fromCharCode(byte));
  if (name === 'ascii' || name === 'usascii')
    return table((byte) => (byte < 128 ? String.fromCharCode(byte) : '\ufffd'));
  const label = name
    .replace(/^(?:cp|windows)(?=125\d$)/, 'windows-')
    .replace(/^(iso|koi8)(?:(8859)|(?=[ru]$))/, (_, family, part) => (part ? 'iso-8859-' : `${family}-`));
  if (!/^(windows-125\d|iso-8859-([2-8]|1[03-5])|koi8-[ru])$/.test(label)) return undefined;
  const decoder = new TextDecoder(label);
  // Node takes a shortcut that reads windows-1252 as Latin-1, except when streaming.
  return table((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }));
}
