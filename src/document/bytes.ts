import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';

// The one place where bytes become text and text becomes bytes.

const ESCAPED_BYTE = /((?<![\ud800-\udbff])[\udc80-\udcff])/;

/** A file as an editor saved it: UTF-16 in either order, or else UTF-8. A byte that is neither becomes U+FFFD. */
export function textOf(bytes: Buffer): string {
  // The library takes any encoding as the default, though its types name only two.
  return iconv.decode(bytes, 'utf-16', { defaultEncoding: 'utf8' as 'utf16be' });
}

/** Python's "surrogateescape": a byte that is not UTF-8 becomes a lone surrogate, which `encode` turns back. */
export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString('latin1')
    .replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, (run) => {
      const sequence = Buffer.from(run, 'latin1');
      return isUtf8(sequence)
        ? sequence.toString()
        : String.fromCharCode(...[...sequence].map((byte) => 0xdc00 + byte));
    });
}

export function encode(text: string): Buffer {
  const parts = text.split(ESCAPED_BYTE);
  if (parts.length === 1) return Buffer.from(text);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) & 0xff) : Buffer.from(part))),
  );
}

export interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

/** An encoding by name. It throws a RangeError if it is unknown, and for what it cannot convert both ways. */
export function codec(encoding = 'utf-8'): Codec {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  if (name === 'utf8') return { decode, encode };
  // Python's name for UTF-8 behind a byte order mark.
  if (name === 'utf8sig')
    return { decode: (bytes) => decode(bytes).replace(/^\ufeff/, ''), encode: (text) => encode(`\ufeff${text}`) };
  const isKnown: boolean = iconv.encodingExists(name);
  if (!isKnown || name === 'base64' || name === 'hex') throw new RangeError(`the encoding "${encoding}" is not known`);
  // Only the encodings whose names leave the byte order open have a mark. In the others it is a character.
  const options = { stripBOM: name === 'utf16' || name === 'utf32' };
  const fits = (text: string): boolean => iconv.decode(iconv.encode(text, name), name, options) === text;
  return {
    decode(bytes) {
      const text = iconv.decode(bytes, name, options);
      const isWhole = name.startsWith('utf16') ? bytes.length % 2 === 0 : !text.includes('\ufffd');
      if (!isWhole) throw new RangeError(`these bytes are not ${encoding} text`);
      return text;
    },
    encode(text) {
      if (fits(text)) return iconv.encode(text, name);
      throw new RangeError(`${encoding} has no character ${JSON.stringify([...text].find((each) => !fits(each)))}`);
    },
  };
}
